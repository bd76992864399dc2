# shellcheck shell=sh disable=SC2154 # hpcpkg sets the hp_ variables in a line before this
# Runs one of the host's programs, whose folder is kept off the build's PATH. A launcher that passes
# on to the next program of its name comes back here, and is then given the one after.
if [ "${HPCPKG_LAUNCHER:-}" = "$$ $0" ]; then
    PATH=${PATH#*"${0%/*}":}
    exec "${0##*/}" "$@"
fi
[ -z "$hp_is_script" ] || export HPCPKG_LAUNCHER="$$ $0"
exec "$hp_program" "$@"

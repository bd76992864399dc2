# shellcheck shell=sh disable=SC2154
# It has the wrapper hand out lasting paths, which lead to an install's successor after an upgrade.
# Above are $wrapper and the $prefixes that it may name, and below is the recipe's way to call it.

# What hpcpkg builds itself is bound to the very installs that its record names.
[ -z "${HPCPKG_EXACT_PATHS-}" ] || exec "$wrapper" "$@"
for word; do
    [ "$word" != -c ] || exec "$wrapper" "$@"
done

# The folders of lasting paths that the user has chosen: by the way here, or by a stack's module.
called='' loaded=''
case $0 in /*/lasting/*/*/*) called=${0%/*/*/*} ;; esac
case ${__HPCPKG_STACK-} in
    /*) loaded=${__HPCPKG_STACK%/modules/stacks/*}/lasting/stacks/${__HPCPKG_STACK##*/} ;;
esac

edits=''
for exact in $prefixes; do
    root=$exact name=${exact##*/} default='' chosen=''
    while [ -n "$root" ] && [ ! -f "$root/store.json" ]; do root=${root%/*}; done
    [ ! -r "$root/lasting/default-stack" ] || read -r default <"$root/lasting/default-stack"
    [ ! -e "$root/lasting/$name" ] || chosen=$root/lasting/$name
    for folder in "$root/lasting/stacks/$default" "$loaded" "$called"; do
        # shellcheck disable=SC3013 # every sh of Linux has -ef
        if [ -L "$folder/$name" ] && [ "$folder/$name" -ef "$exact" ]; then chosen=$folder/$name; fi
    done
    # In a binary that came from a cache, a prefix is padded with slashes.
    rest=$exact pattern=''
    while [ -n "$rest" ]; do pattern="//*${rest##*/}$pattern" rest=${rest%/*}; done
    [ -z "$chosen" ] || edits="${edits}s|$pattern|$chosen|g;"
done
[ -n "$edits" ] || exec "$wrapper" "$@"

lasting() {
    sed "$edits"
}

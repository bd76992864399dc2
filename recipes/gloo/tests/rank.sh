# shellcheck shell=sh
# rank.sh RANK ROUNDS: runs `verbs` on this node's first active port, with its IPv4 address on RoCE.
set -e
port=$(grep -l ACTIVE /sys/class/infiniband/*/ports/*/state | sed 's|/state$||; q')
adapter=${port%/ports/*}
gid=$(grep -ls '^0000:0000:0000:0000:0000:ffff:' "$port"/gids/* | sed -n '$s|.*/||p')
# An NFS client sees the other rank's files only once it has looked into their folder again.
while kill -0 $$; do ls store; sleep 1; done >/dev/null 2>&1 &
exec ./verbs "$1" "$2" "${adapter##*/}" "${port##*/}" "${gid:-0}"

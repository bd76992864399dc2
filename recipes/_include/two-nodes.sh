# shellcheck shell=sh disable=SC2034 # the tests that source this use its variables
# What the tests between two nodes share.
first=${HPCPKG_HOSTS% *} second=${HPCPKG_HOSTS#* }
rounds=10000 port=$((20000 + $$ % 10000))

# Only an adapter in software, such as Soft-RoCE, has a parent. It is slow.
if "$HPCPKG_ON" "$first" 'cat /sys/class/infiniband/*/parent' >/dev/null 2>&1; then
    rounds=100
fi

skip() {
    echo "skipped: $1"
    exit
}

# logged COMMAND...: its output is shown, and kept in the file `log`.
logged() {
    status=0
    "$@" >log 2>&1 || status=$?
    cat log
    return $status
}

# client_and_server CLIENT SERVER: both are shell text. The client runs on the second node, once the
# server listens at $port on the first.
client_and_server() {
    : >server.log
    "$HPCPKG_ON" "$first" "$2 &
        until grep -qs ':$(printf %04X $port) 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do
            kill -0 \$! || exit; sleep 1
        done
        echo server listens; wait \$!" >server.log 2>&1 &
    until grep -q 'server listens' server.log || ! kill -0 $! 2>/dev/null; do sleep 1; done
    if ! logged "$HPCPKG_ON" "$second" "$1" || ! wait $!; then
        cat server.log
        return 1
    fi
    port=$((port + 1))
}

# What UCX, under UCX_LOG_LEVEL=info, has said that it sends tagged messages to other nodes by.
ucx_transport() {
    sed -n 's/.*cfg.* tag(\([^ )]*\).*/\1/p' log | grep -v '^self/' | sort -u | paste -sd ' ' -
}

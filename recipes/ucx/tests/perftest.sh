# shellcheck shell=sh
# Times tagged messages between two nodes, over whatever UCX chooses.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh

perftest() {
    client_and_server "UCX_LOG_LEVEL=info ucx_perftest $first -p $port $*" "ucx_perftest -p $port"
}

perftest -t tag_lat -n $rounds
awk '$1 == "Final:" {print "latency:", $5, "us"}' log
perftest -t tag_bw -s 262144 -n $((rounds / 10))
awk '$1 == "Final:" {printf "bandwidth: %.2f MB/s\n", $7 * 1.048576}' log
echo "transport: $(ucx_transport)"

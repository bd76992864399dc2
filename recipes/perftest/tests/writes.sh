# shellcheck shell=sh
# Times RDMA writes between two nodes, on each one's first adapter.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh

perftest() {
    client_and_server "$* -F -p $port $first" "$* -F -p $port"
}

perftest ib_write_lat -s 8 -n $rounds
awk '$1 == "8" {print "latency:", $5, "us"}' log
perftest ib_write_bw -s 262144 -n $((rounds / 10))
awk '$1 == "262144" {printf "bandwidth: %.2f MB/s\n", $4 * 1.048576}' log
echo "transport: $(awk '/Connection type/ {print $4}' log) $(awk '/Device  *:/ {print $NF}' log)"

# shellcheck shell=sh
# Times messages between two nodes, over the verbs provider.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh

pingpong() {
    command="fi_pingpong -p verbs -e msg $*"
    client_and_server "$command -v -P $port $first" "$command -B $port"
}

pingpong -S 8 -I $rounds
awk '$1 == "8" {print "latency:", $7, "us"}' log
pingpong -S 262144 -I $((rounds / 20))
awk '$1 == "256k" {print "bandwidth:", $6, "MB/s"}' log
echo "transport: $(sed -n 's/^ *prov_name: //p' log) $(sed -n '/domain_attr:/,/name:/s/^ *name: //p' log)"

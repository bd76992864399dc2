# shellcheck shell=sh
# Times reliable messages between two nodes. Without the connection manager, qperf cannot use RoCE.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh

client_and_server "qperf -lp $port -cm1 -uu $first rc_lat rc_bw quit" "qperf -lp $port"
awk '$1 == "latency" {printf "latency: %.2f us\n", $3 / 1e3} $1 == "bw" {printf "bandwidth: %.2f MB/s\n", $3 / 1e6}' log

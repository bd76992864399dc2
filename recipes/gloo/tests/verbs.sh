# shellcheck shell=sh
# Runs an allreduce between two nodes over Gloo's ibverbs transport.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh
# shellcheck disable=SC2086 # these are lists of words
$CXX -std=c++17 $CPPFLAGS verbs.cc -o verbs $LDFLAGS -lgloo -pthread
mkdir store
"$HPCPKG_ON" "$second" sh rank.sh 1 $rounds &
"$HPCPKG_ON" "$first" sh rank.sh 0 $rounds
wait $!

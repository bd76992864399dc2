# shellcheck shell=sh
# Runs an allreduce of buffers in GPU memory between two processes.
set -e
# shellcheck source=recipes/_include/gpu.sh
. ./gpu.sh
# shellcheck disable=SC2086 # these are lists of words
$CXX -std=c++17 $CPPFLAGS on-gpu.cc -o on-gpu $LDFLAGS -lgloo_cuda -lgloo -lcudart -pthread
mkdir store
./on-gpu 1 &
./on-gpu 0
wait $!

# shellcheck shell=sh
# allreduce.sh TRANSPORT: builds the program through find_package(Gloo), and runs it twice at once.
set -e
cmake -S . -B build
cmake --build build
mkdir store
build/allreduce "$1" 1 store &
build/allreduce "$1" 0 store
wait $!

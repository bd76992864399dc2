# shellcheck shell=sh
# Runs every benchmark on the sample input, cut down to a matrix of 300 on a grid of 1 x 2.
set -e
sed 's/^1000 \(.*Ns\)/300 \1/; s/^2 \(.*Ps\)/1 \1/' "$PREFIX/share/hpcc/hpccinf.txt" >hpccinf.txt
sh ranks.sh 2 hpcc
cat hpccoutf.txt

# shellcheck shell=sh
# allreduce.sh WRAPPER SOURCE: runs two ranks on this host, over shared memory.
set -e
"$1" "$2" -o allreduce
export UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo
mpiexec -launcher fork -hosts 127.0.0.1 -iface lo -n 2 ./allreduce

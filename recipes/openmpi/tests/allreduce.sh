# shellcheck shell=sh
# allreduce.sh WRAPPER SOURCE LAYER: runs two ranks on this host, over ucx or ob1.
set -e
"$1" "$2" -o allreduce

export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml="$3" OMPI_MCA_pml_base_verbose=10 OMPI_MCA_btl='^tcp,openib,ofi'
# Without the two `any`, Open MPI turns UCX down on a host with no InfiniBand adapter.
export UCX_TLS=self,sm OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any

if ! mpirun --oversubscribe -np 2 ./allreduce >result 2>log; then
    cat result log
    exit 1
fi
layer=$(sed -n 's/.*select: component \([a-z0-9]*\) selected.*/\1/p' log | sort -u)
echo "$(cat result) over $layer"

# shellcheck shell=sh
# ranks.sh COUNT COMMAND...: starts that many ranks on this host, over shared memory, with either MPI.
export UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo HYDRA_LAUNCHER=fork HYDRA_IFACE=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl='^tcp,openib,ofi'
export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
exec mpiexec -n "$@"

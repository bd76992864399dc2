# shellcheck shell=sh
# The checks and tests of any MPI:
#   mpi.sh alone|here|across     the program `answers` on one rank, on this node, or on two nodes
#   mpi.sh timed mpiexec|srun    times messages between two nodes, and names their transport
#   mpi.sh gpu                   moves buffers in GPU memory between two ranks
set -e
MPICC=${MPICC:-mpicc}

skip() {
    echo "skipped: $1"
    exit
}

# A host that only restores binaries may have no compiler.
build_answers() {
    echo 'int main(void) { return 0; }' >empty.c
    "${CC:-cc}" empty.c -o empty 2>/dev/null || skip "this host cannot compile C"
    printf '#include <mpi.h>\n#if MPI_VERSION * 10 + MPI_SUBVERSION < 31\ntoo_old\n#endif\n' >level.c
    ! "$MPICC" -E level.c | grep -q '^too_old' || skip "the program needs MPI 3.1"
    set --
    [ "${HPCPKG_VARIANT_FORTRAN:-}" != false ] || set -- -DNO_FORTRAN
    [ "${HPCPKG_VARIANT_ROMIO:-}" != false ] || set -- "$@" -DNO_FILES
    "$MPICC" "$@" answers/*.c -o answers/answers
}

# The daemons start as hpcpkg reaches the nodes, and stay in the foreground, where Slurm lets them
# live. The agent's path may have spaces, so each node finds it on PATH.
by_daemons() {
    mkdir -p agent
    cat >agent/reach-node <<'END'
#!/bin/sh
node=$1
shift
exec "$HPCPKG_ON" "$node" 'PATH=$PATH:$PWD/agent;' "$@"
END
    chmod +x agent/reach-node
    export PATH="$PATH:$PWD/agent" OMPI_MCA_plm_rsh_agent=reach-node PRTE_MCA_plm_ssh_agent=reach-node
    export OMPI_MCA_plm_rsh_no_tree_spawn=1 PRTE_MCA_plm_ssh_no_tree_spawn=1
    export OMPI_MCA_orte_leave_session_attached=1 PRTE_MCA_prte_leave_session_attached=1
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export PRTE_ALLOW_RUN_AS_ROOT=1 PRTE_ALLOW_RUN_AS_ROOT_CONFIRM=1
    # shellcheck disable=SC2046 # a word for each option
    logged mpiexec -H "$first,$second" -n 2 $(env | sed -n 's/^\(UCX_[A-Z0-9_]*\)=.*/-x \1/p') "$@"
}

by_srun() {
    [ -n "${SLURM_JOB_ID:-}" ] || skip "it needs --slurm"
    case ${HPCPKG_VARIANT_PMI:-}:$(ompi_info 2>/dev/null) in
    *"MCA pmix: s2"*) plugin=pmi2 ;;
    *"MCA schizo: slurm"*) plugin=pmix ;;
    *"MCA schizo: orte"*) skip "srun can start Open MPI 4 only if that is built with +slurm" ;;
    pmix:* | *"Open MPI"*) plugin=pmix ;;
    *) plugin=$(! command -v mpiexec >/dev/null || echo pmi2) ;; # else the site's default
    esac
    srun --mpi=list 2>&1 | grep -q "$plugin" || skip "this Slurm has no $plugin plugin"
    logged srun ${plugin:+"--mpi=$plugin"} --nodes=2 --ntasks=2 --nodelist="$first,$second" "$@"
}

by_mpiexec() {
    case $(mpiexec --version 2>&1) in
    *HYDRA* | *Intel*)
        logged mpiexec -launcher rsh -launcher-exec "$HPCPKG_ON" -hosts "$first,$second" -n 2 -ppn 1 "$@"
        ;;
    *"Open MPI"* | *OpenRTE* | *PRRTE*) by_daemons "$@" ;;
    *) by_srun "$@" ;;
    esac
}

case $1 in
alone)
    build_answers
    # A build's sandbox has no adapter or GPU, and one rank needs none. The user has been told of the
    # advisories, so those do not fail the install.
    # shellcheck disable=SC2086 # a list of words
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_osc=^ucx OMPI_MCA_ess_singleton_isolated=1 \
        UCX_TLS=self UCX_MODULES=^ib,rdmacm,cuda FI_PROVIDER=tcp MPIR_CVAR_ENABLE_GPU=0 \
        answers/answers ${HPCPKG_ADVISORIES:-}
    ;;
here)
    command -v mpiexec >/dev/null || skip "this MPI has no mpiexec; --slurm tries it with srun"
    build_answers
    sh ranks.sh 4 answers/answers
    ;;
across)
    # shellcheck source=recipes/_include/two-nodes.sh
    . ./two-nodes.sh
    build_answers
    by_mpiexec answers/answers
    ;;
timed)
    # shellcheck source=recipes/_include/two-nodes.sh
    . ./two-nodes.sh
    "$MPICC" two-nodes.c -o two-nodes
    export UCX_LOG_LEVEL=info OMPI_MCA_pml_base_verbose=10
    "by_$2" ./two-nodes "$rounds"
    layer=$(sed -n 's/.*select: component \([a-z0-9]*\) selected.*/\1/p' log | sort -u)
    echo "transport: ${layer:+$layer }$(ucx_transport)"
    ;;
gpu)
    # shellcheck source=recipes/_include/gpu.sh
    . ./gpu.sh
    # shellcheck disable=SC2086 # lists of words
    "$MPICC" $CPPFLAGS mpi-gpu.c -o mpi-gpu $LDFLAGS -lcudart
    sh ranks.sh 2 ./mpi-gpu
    ;;
esac

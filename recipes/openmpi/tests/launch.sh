# shellcheck shell=sh
# launch.sh mpirun|srun: starts a rank on each of two nodes, and leaves the choice of a transport
# to Open MPI.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh
if [ "$1" = srun ]; then
    [ -n "${SLURM_JOB_ID:-}" ] || skip "it needs --slurm"
    components=$(ompi_info)
    case $components in
    *"MCA pmix: s2"*) plugin=pmi2 ;;
    *"MCA schizo: slurm"*) plugin=pmix ;;
    *"MCA schizo: orte"*) skip "srun can start Open MPI 4 only if that is built with +slurm" ;;
    *) plugin=pmix ;;
    esac
    srun --mpi=list 2>&1 | grep -q "$plugin" || skip "this Slurm has no $plugin plugin"
fi
mpicc two-nodes.c -o two-nodes

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export UCX_LOG_LEVEL=info OMPI_MCA_pml_base_verbose=10
if [ "$1" = mpirun ]; then
    # Its daemons start as hpcpkg reaches the nodes, and stay in the foreground, where Slurm lets
    # them live. The agent's path may have spaces, so each node finds it on PATH.
    mkdir agent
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
    # shellcheck disable=SC2046 # a word for each option
    logged mpirun -H "$first,$second" -np 2 $(env | sed -n 's/^\(UCX_[A-Z0-9_]*\)=.*/-x \1/p') \
        ./two-nodes $rounds
else
    # With its usual barrier, Slurm 22.05 lets a rank end while the other still needs it.
    export SLURM_PMIX_FENCE=ring
    logged srun --mpi="$plugin" --nodes=2 --ntasks=2 --nodelist="$first,$second" ./two-nodes $rounds
fi
layer=$(sed -n 's/.*select: component \([a-z0-9]*\) selected.*/\1/p' log | sort -u)
echo "transport: $layer $(ucx_transport)"

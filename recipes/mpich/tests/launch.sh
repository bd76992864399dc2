# shellcheck shell=sh
# launch.sh mpiexec|srun: starts a rank on each of two nodes, and leaves the choice of a transport
# to UCX.
set -e
# shellcheck source=recipes/_include/two-nodes.sh
. ./two-nodes.sh
[ "$1" != srun ] || [ -n "${SLURM_JOB_ID:-}" ] || skip "it needs --slurm"
mpicc two-nodes.c -o two-nodes

export UCX_LOG_LEVEL=info
if [ "$1" = mpiexec ]; then
    logged mpiexec -launcher rsh -launcher-exec "$HPCPKG_ON" -hosts "$first,$second" -n 2 -ppn 1 \
        ./two-nodes $rounds
else
    logged srun --mpi=pmi2 --nodes=2 --ntasks=2 --nodelist="$first,$second" ./two-nodes $rounds
fi
echo "transport: $(ucx_transport)"

"""Sums a buffer, and a Python object, over all ranks."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
mine, total = array("d", [world.rank + 1] * 1000), array("d", [0] * 1000)
world.Allreduce(mine, total)
right = set(total) == {world.size * (world.size + 1) / 2}
agreeing = world.allreduce(int(right))
if world.rank == 0:
    print(agreeing, "ranks agree under", MPI.get_vendor())

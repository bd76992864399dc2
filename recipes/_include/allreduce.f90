program allreduce
  use mpi
  implicit none
  integer :: rank, ranks, mine, total, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  mine = rank + 1
  call MPI_Allreduce(mine, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (rank == 0) print '(i0, a, i0)', ranks, ' ranks: sum=', total
  call MPI_Finalize(error)
  if (total /= ranks * (ranks + 1) / 2) stop 1
end program allreduce

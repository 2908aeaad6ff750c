! Checks a reduction, and prints "ok SIZE".
program sum_of_ranks
  use mpi
  implicit none
  integer :: rank, ranks, total, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (total /= ranks * (ranks - 1) / 2) error stop "wrong sum"
  if (rank == 0) print '(a, i0)', "ok ", ranks
  call MPI_Finalize(error)
end program

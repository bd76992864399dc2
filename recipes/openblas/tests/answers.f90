! Tries a kernel, a LAPACK routine that OpenBLAS has tuned and one that it has not, on a matrix that is
! too large for the shortcuts that small ones take.
program answers
  implicit none
  external dgemm, dgesv, dsyev
  integer, parameter :: n = 200
  double precision :: a(n, n), x(n, n), b(n, n), copy(n, n), values(n), work(8 * n)
  integer :: i, pivots(n), info
  logical :: right(3)

  a = 0
  a(1, 1) = 2
  do i = 2, n
    a(i, i) = 2
    a(i, i - 1) = -1
    a(i - 1, i) = -1
  end do
  call random_number(x)

  call dgemm('N', 'N', n, n, n, 1d0, a, n, x, n, 0d0, b, n)
  right(1) = maxval(abs(b - matmul(a, x))) < 1d-12
  copy = a
  call dgesv(n, n, copy, n, pivots, b, n, info)
  right(2) = info == 0 .and. maxval(abs(b - x)) < 1d-9
  call dsyev('V', 'U', n, a, n, values, work, size(work), info)
  right(3) = info == 0 .and. maxval(abs(values - [(2 - 2 * cos(i * acos(-1d0) / (n + 1)), i = 1, n)])) < 1d-12
  print '(a, 3(1x, l1))', 'right:', right
end program answers

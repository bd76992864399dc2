! Prints the product of two 2 x 2 matrices, column by column.
program product
  implicit none
  external dgemm
  double precision :: a(4) = [1, 2, 3, 4], b(4) = [5, 6, 7, 8], c(4) = 0

  call dgemm('N', 'N', 2, 2, 2, 1d0, a, 2, b, 2, 0d0, c, 2)
  print '(i0, 3(1x, i0))', nint(c)
end program product

! Loops of many kinds. A comment marks the line of each statement.
subroutine relax(a, b, n)
  integer :: n, i, j
  real(8) :: a(n, n), b(n, n)
  !$omp parallel do
  do j = 2, n - 1 ! LOOP
    do i = 2, n - 1 ! LOOP
      a(i, j) = b(i - 1, j) + b(i + 1, j) + b(i, j - 1)
    end do
  end do
end subroutine

subroutine halve(x, a, n)
  integer :: n
  real(8) :: x, a(n)
  do while (x > 1) ! LOOP
    x = x / 2
  end do
  a = a * x ! LOOP
end subroutine

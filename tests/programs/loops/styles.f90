! Fortran's loops. A comment marks the line of each statement.
module fields
  implicit none
  integer, parameter :: rows = 4000, columns = 200
contains
  subroutine fixed(u, v)
    real(8), intent(in) :: u(0:rows + 1, 0:columns + 1)
    real(8), intent(inout) :: v(rows, columns)
    real(8) :: around
    integer :: i, j
    do j = 1, columns ! LOOP
      do i = 1, rows ! LOOP
        around = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
        v(i, j) = v(i, j) + 0.2d0 * (around - 4 * u(i, j))
      end do
    end do
    do j = 1, columns ! LOOP

      ! A remark between the two.
      do i = 1, rows ! LOOP
        v(i, j) = v(i, j) * u(i, j)
      end do
    end do
  end subroutine

  subroutine shaped(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(inout) :: c(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2) ! LOOP
      do k = 1, size(a, 2) ! LOOP
        do i = 1, size(c, 1) ! LOOP
          c(i, j) = c(i, j) + &
                    a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine whole_arrays(a, b, n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n), b(n, n), total
    integer :: step
    do step = 1, n ! LOOP
      a = a + 2 * b ! LOOP
      b(2:n, step) = a(1:n - 1, step) * b(2:n, step) ! LOOP
      total = total + sum(a(:, step)) ! LOOP
    end do
  end subroutine

  subroutine concurrently(a, b, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n), b(n)
    integer :: i
    do concurrent (i = 1:n) ! LOOP
      a(i) = a(i) + b(i)
      b(i) = b(i) * 2
    end do
  end subroutine

  subroutine converge(a, n, residual)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n), residual
    integer :: i
    do while (residual > 1d-6) ! LOOP
      residual = 0
      sweep: do i = n - 1, 2, -1 ! LOOP
        if (a(i) < 0) cycle sweep
        a(i) = (a(i - 1) + a(i + 1)) / 2
        residual = max(residual, a(i))
      end do sweep
    end do
  end subroutine

  subroutine numbered(x, y, n, stride)
    integer :: n, stride, i
    real :: x(*), y(*)
    do 10 i = 1, n ! LOOP
      y(i) = y(i) + 2 * x(i)
10  continue
    do 20 i = 1, n, stride ! LOOP
      x(i) = x(i) * y(i)
      if (x(i) > 9) exit
20  continue
  end subroutine

  subroutine threads(a, b, n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n), b(n, n), total
    integer :: i, j
    !$omp parallel do private(i) &
    !$omp reduction(+:total)
    do j = 1, n ! LOOP
      do i = 1, n ! LOOP
        total = total + a(i, j)
      end do
    end do
    !$omp parallel
    !$omp do
    do i = 1, n ! LOOP
      a(i, 1) = a(i, 1) + b(i, 1)
    end do
    !$omp end do
    !$omp do schedule(dynamic)
    do j = 1, n ! LOOP
      do i = 1, n ! LOOP
        b(i, j) = b(i, j) * a(i, j)
      end do
    end do
    !$omp end parallel
  end subroutine
end module

! The 2-D wave equation by finite differences: loops in a Fortran module's procedures.

! Fortran's view of workloads/truth.h.
module truth_interface
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    type(c_ptr) function truth_create(file, amount) bind(c)
      import
      character(kind=c_char), intent(in) :: file(*), amount(*)
    end function

    logical(c_bool) function truth_repeat(truth) bind(c)
      import
      type(c_ptr), value :: truth
    end function

    real(c_double) function truth_thread_seconds() bind(c)
      import
    end function

    subroutine truth_count(truth, line, begin_s, entries, trips) bind(c)
      import
      type(c_ptr), value :: truth
      integer(c_int), value :: line
      real(c_double), value :: begin_s, entries, trips
    end subroutine

    subroutine truth_finish(truth, checksum) bind(c)
      import
      type(c_ptr), value :: truth
      real(c_double), value :: checksum
    end subroutine
  end interface
end module

module membrane
  use truth_interface
  implicit none

  integer, parameter :: dp = c_double, rows = 4000, columns = 200
  real(dp), parameter :: stiffness = 0.2_dp

contains

  subroutine accelerate(truth, u, v)
    type(c_ptr), intent(in) :: truth
    real(dp), intent(in) :: u(0:rows + 1, 0:columns + 1)
    real(dp), intent(inout) :: v(rows, columns)
    real(dp) :: begin_s, around
    integer :: i, j
    integer, parameter :: line = __LINE__ + 4

    begin_s = truth_thread_seconds()
    do j = 1, columns
      do i = 1, rows
        around = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
        v(i, j) = v(i, j) + stiffness * (around - 4 * u(i, j))
      end do
    end do
    call truth_count(truth, line, begin_s, real(columns, dp), real(rows, dp))
  end subroutine

  subroutine displace(truth, u, v)
    type(c_ptr), intent(in) :: truth
    real(dp), intent(inout) :: u(0:rows + 1, 0:columns + 1)
    real(dp), intent(in) :: v(rows, columns)
    real(dp) :: begin_s
    integer :: i, j
    integer, parameter :: line = __LINE__ + 4

    begin_s = truth_thread_seconds()
    do j = 1, columns
      do i = 1, rows
        u(i, j) = u(i, j) + v(i, j)
      end do
    end do
    call truth_count(truth, line, begin_s, real(columns, dp), real(rows, dp))
  end subroutine
end module

program wave
  use membrane
  implicit none

  character(kind=c_char, len=*), parameter :: file = __FILE__ // c_null_char
  character(kind=c_char, len=64) :: amount = "1s"
  real(dp), save :: u(0:rows + 1, 0:columns + 1), v(rows, columns)
  type(c_ptr) :: truth

  if (command_argument_count() > 0) call get_command_argument(1, amount)
  truth = truth_create(file, trim(amount) // c_null_char)
  call random_number(u)
  v = 0
  do while (truth_repeat(truth))
    call accelerate(truth, u, v)
    call displace(truth, u, v)
  end do
  call truth_finish(truth, sum(u))
end program

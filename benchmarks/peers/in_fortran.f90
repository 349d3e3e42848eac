! The racer that calls the routines of mpif.h. All handles come from foreign.cpp, so it needs no module, and one
! compiler serves every library.

module calls
  use iso_c_binding
  implicit none

  type, bind(c) :: side
    type(c_ptr) :: data, counts, offsets
    integer(c_int) :: blocks, items
  end type
  type, bind(c) :: foreign_case
    type(side) :: in, out
    type(c_ptr) :: name
    integer(c_int) :: row, n, root, comm, type, op
  end type

  type(foreign_case) :: c
  real(c_double), pointer, contiguous :: s(:), r(:)
  integer, allocatable :: s_counts(:), s_offsets(:), s_bytes(:), r_counts(:), r_offsets(:), r_bytes(:), types(:)
  integer(c_intptr_t), allocatable :: s_wide(:), r_wide(:)

contains

  function table(address, blocks)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: blocks
    integer, allocatable :: table(:)
    integer, pointer :: entries(:)
    ! Some libraries read the tables of ranks that have none.
    table = spread(0, 1, 1024)
    if (blocks == 0) return
    call c_f_pointer(address, entries, [blocks])
    table = entries
  end function

  subroutine choose(chosen) bind(c)
    type(foreign_case), intent(in) :: chosen
    c = chosen
    call c_f_pointer(c%in%data, s, [c%in%items])
    call c_f_pointer(c%out%data, r, [c%out%items])
    s_counts = table(c%in%counts, c%in%blocks)
    s_offsets = table(c%in%offsets, c%in%blocks)
    r_counts = table(c%out%counts, c%out%blocks)
    r_offsets = table(c%out%offsets, c%out%blocks)
    s_bytes = 8 * s_offsets
    r_bytes = 8 * r_offsets
    s_wide = s_bytes
    r_wide = r_bytes
    types = spread(c%type, 1, size(s_counts))
  end subroutine

  ! The cases are in the order of rows.cpp.
  subroutine run() bind(c)
    integer :: q, e, status(16)
    associate (n => c%n, t => c%type, op => c%op, root => c%root, comm => c%comm)
      select case (c%row)
      case (0); call mpi_ibarrier(comm, q, e)
      case (1); call mpi_ibcast(r, n, t, root, comm, q, e)
      case (2); call mpi_ireduce(s, r, n, t, op, root, comm, q, e)
      case (3); call mpi_iallreduce(s, r, n, t, op, comm, q, e)
      case (4); call mpi_ireduce_scatter_block(s, r, n, t, op, comm, q, e)
      case (5); call mpi_ireduce_scatter(s, r, s_counts, t, op, comm, q, e)
      case (6); call mpi_iscan(s, r, n, t, op, comm, q, e)
      case (7); call mpi_iexscan(s, r, n, t, op, comm, q, e)
      case (8); call mpi_igather(s, n, t, r, n, t, root, comm, q, e)
      case (9); call mpi_igatherv(s, s_counts(1), t, r, r_counts, r_offsets, t, root, comm, q, e)
      case (10); call mpi_iscatter(s, n, t, r, n, t, root, comm, q, e)
      case (11); call mpi_iscatterv(s, s_counts, s_offsets, t, r, r_counts(1), t, root, comm, q, e)
      case (12); call mpi_iallgather(s, n, t, r, n, t, comm, q, e)
      case (13); call mpi_iallgatherv(s, s_counts(1), t, r, r_counts, r_offsets, t, comm, q, e)
      case (14); call mpi_ialltoall(s, n, t, r, n, t, comm, q, e)
      case (15); call mpi_ialltoallv(s, s_counts, s_offsets, t, r, r_counts, r_offsets, t, comm, q, e)
      case (16); call mpi_ialltoallw(s, s_counts, s_bytes, types, r, r_counts, r_bytes, types, comm, q, e)
      case (17); call mpi_ineighbor_allgather(s, n, t, r, n, t, comm, q, e)
      case (18); call mpi_ineighbor_allgatherv(s, n, t, r, r_counts, r_offsets, t, comm, q, e)
      case (19); call mpi_ineighbor_alltoall(s, n, t, r, n, t, comm, q, e)
      case (20); call mpi_ineighbor_alltoallv(s, s_counts, s_offsets, t, r, r_counts, r_offsets, t, comm, q, e)
      case (21); call mpi_ineighbor_alltoallw(s, s_counts, s_wide, types, r, r_counts, r_wide, types, comm, q, e)
      end select
    end associate
    call mpi_wait(q, status, e)
  end subroutine
end module

program racer
  use calls
  implicit none
  interface
    subroutine take_foreign_turns(on_choice, on_run) bind(c)
      import c_funptr
      type(c_funptr), value :: on_choice, on_run
    end subroutine
  end interface
  integer :: e
  call mpi_init(e)
  call take_foreign_turns(c_funloc(choose), c_funloc(run))
  call mpi_finalize(e)
end program

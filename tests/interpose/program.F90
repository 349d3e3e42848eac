! A Fortran program that knows nothing of hnbc. It is built once for each of MPI's three bindings.

#if defined(WITH_MPI_F08)
#define HANDLE(name) type(name)
#define NUMBER(handle) handle%MPI_VAL
#else
#define HANDLE(name) integer
#define NUMBER(handle) handle
#endif

#if defined(OPEN_MPI_4)
#define ALLREDUCE_INIT MPIX_Allreduce_init
#else
#define ALLREDUCE_INIT MPI_Allreduce_init
#endif

module checks
#if defined(WITH_MPI_F08)
  use mpi_f08
#elif defined(WITH_MPI)
  use mpi
#endif
#if defined(OPEN_MPI_4) && defined(WITH_MPI_F08)
  use mpi_f08_ext
#endif
  implicit none
#if defined(WITH_MPIF_H)
  include 'mpif.h'
#endif
  integer :: rank, ranks, error

  interface
    ! Starts an in-place sum in C.
    subroutine start_in_c(value, request) bind(c)
      use iso_c_binding, only: c_int
      integer(c_int) :: value, request
    end subroutine
  end interface

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'wrong: ', what, ' on rank', rank
    call MPI_Abort(MPI_COMM_WORLD, 2, error)
  end subroutine

  ! Writes the digit on the right behind those on the left. Each item is a number and 10 to its length.
#if defined(WITH_MPI_F08)
  subroutine append(left_address, right_address, count, datatype)
    use iso_c_binding, only: c_ptr, c_f_pointer
    type(c_ptr), value :: left_address, right_address
    integer :: count
    integer, pointer :: left(:, :), right(:, :)
    HANDLE(MPI_Datatype) :: datatype
    call c_f_pointer(left_address, left, [2, count])
    call c_f_pointer(right_address, right, [2, count])
#else
  subroutine append(left, right, count, datatype)
    integer :: count, left(2, count), right(2, count), datatype
#endif
    call expect(datatype == MPI_2INTEGER, 'the datatype that an op gets')
    right(1, :) = left(1, :) * right(2, :) + right(1, :)
    right(2, :) = left(2, :) * right(2, :)
  end subroutine

  subroutine reduce_fortran_types()
    integer :: whole(3)
    real :: single(2)
    double precision :: pair(2)
    double complex :: number(1)
    logical :: truth(2)
    character(5) :: word(1)
    whole = [1, rank, -2]
    call MPI_Allreduce(MPI_IN_PLACE, whole, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call expect(all(whole == [ranks, ranks * (ranks - 1) / 2, -2 * ranks]), 'INTEGER in place')
    call MPI_Scan([1.0, 0.5], single, 2, MPI_REAL, MPI_SUM, MPI_COMM_WORLD, error)
    call expect(all(nint(2 * single) == [2, 1] * (rank + 1)), 'REAL')
    call MPI_Allreduce([dble(-rank), dble(rank)], pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, error)
    call expect(nint(pair(2)) == ranks - 1, 'MINLOC')
    call MPI_Allreduce([(0d0, 1d0)], number, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD, error)
    call expect(abs(number(1) - (0d0, 1d0)**ranks) < 1d-12, 'DOUBLE COMPLEX')
    call MPI_Allreduce([.true., rank /= 0], truth, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
    call expect(truth(1) .and. .not. truth(2), 'LOGICAL')
    word = merge('hello', '     ', rank == 0)
    call MPI_Bcast(word, 5, MPI_CHARACTER, 0, MPI_COMM_WORLD, error)
    call expect(word(1) == 'hello', 'CHARACTER')
  end subroutine

  subroutine reduce_with_own_op_and_free_it_early()
    integer, volatile :: digits(2)
    integer :: other, expected
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Request) :: request
    digits = [rank + 1, 10]
    call MPI_Op_create(append, .false., op, error)
    call MPI_Iallreduce(MPI_IN_PLACE, digits, 1, MPI_2INTEGER, op, MPI_COMM_WORLD, request, error)
    call MPI_Op_free(op, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    expected = 0
    do other = 1, ranks
      expected = 10 * expected + other
    end do
    call expect(digits(1) == expected .and. request == MPI_REQUEST_NULL, 'an op of its own')
  end subroutine

  subroutine send_from_bottom()
    integer, volatile :: value
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: there
    value = rank + 40
    call MPI_Get_address(value, address(1), error)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, there, error)
    call MPI_Type_commit(there, error)
    call MPI_Bcast(MPI_BOTTOM, 1, there, 0, MPI_COMM_WORLD, error)
    call MPI_Type_free(there, error)
    call expect(value == 40, 'MPI_BOTTOM')
  end subroutine

  subroutine mix_requests()
    integer, volatile :: sent(ranks), got(ranks), ones(ranks), places(ranks), from_c, message(1), total(1)
    integer :: other, which
    logical :: done
    HANDLE(MPI_Datatype) :: types(ranks)
    HANDLE(MPI_Request) :: requests(4)
    sent = [(10 * rank + other, other = 0, ranks - 1)]
    ones = 1
    places = [(4 * other, other = 0, ranks - 1)]
    types = MPI_INTEGER
    from_c = 1
    call MPI_Ialltoallw(sent, ones, places, types, got, ones, places, types, MPI_COMM_WORLD, requests(1), error)
    call MPI_Irecv(message, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(2), error)
    call start_in_c(from_c, NUMBER(requests(3)))
    call MPI_Isend(ones, 1, MPI_INTEGER, mod(rank + 1, ranks), 0, MPI_COMM_WORLD, requests(4), error)
    call MPI_Waitany(4, requests, which, MPI_STATUS_IGNORE, error)
    done = .false.
    do while (.not. done)
      call MPI_Testall(4, requests, done, MPI_STATUSES_IGNORE, error)
    end do
    call expect(all(got == [(10 * other + rank, other = 0, ranks - 1)]), 'alltoallw')
    call expect(from_c == ranks .and. message(1) == 1, 'a request from C')

    call ALLREDUCE_INIT(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &
                        requests(1), error)
    do other = 1, 2
      total = other
      call MPI_Start(requests(1), error)
      call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
      call expect(total(1) == other * ranks, 'a persistent request')
    end do
    call MPI_Request_free(requests(1), error)
  end subroutine

  ! Rank 0 is in MPI_Recv while rank 1 needs it for the sum.
  subroutine advance_while_receiving()
    integer, parameter :: length = 1000000
    integer, allocatable, volatile :: long(:)
    integer :: message(1)
    HANDLE(MPI_Request) :: request
    allocate (long(length), source=1)
    call MPI_Iallreduce(MPI_IN_PLACE, long, length, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request, error)
    if (rank == 0) call MPI_Recv(message, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    if (rank == 1) call MPI_Send([0], 1, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, error)
    call expect(all(long == ranks), 'a long sum')
  end subroutine

end module

program main
  use checks
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call reduce_fortran_types()
  call reduce_with_own_op_and_free_it_early()
  call send_from_bottom()
  call mix_requests()
  call advance_while_receiving()
  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'right'
end program

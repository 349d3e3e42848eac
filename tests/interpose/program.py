"""An mpi4py program that knows nothing of hnbc. It prints "right" on rank 0."""

from array import array

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, ranks = comm.rank, comm.size

assert comm.bcast({"rank": rank}, root=ranks - 1) == {"rank": ranks - 1}
assert comm.allgather("x" * rank) == ["x" * other for other in range(ranks)]
assert comm.alltoall([(rank, other) for other in range(ranks)]) == [(other, rank) for other in range(ranks)]

total = array("d", [rank] * 100_000)
got = array("i", [-1])
requests = [
    comm.Iallreduce(MPI.IN_PLACE, total),
    comm.Irecv(got, (rank - 1) % ranks),
    comm.Isend(array("i", [rank]), (rank + 1) % ranks),
]
while MPI.Request.Waitsome(requests) is not None:
    pass
assert set(total) == {ranks * (ranks - 1) / 2} and got[0] == (rank - 1) % ranks


def keep_left(left: memoryview, right: memoryview, datatype: MPI.Datatype) -> None:
    assert datatype == MPI.INT
    right[:] = left


first = array("i", [rank + 5] * 3)
op = MPI.Op.Create(keep_left, commute=False)
comm.Iallreduce(MPI.IN_PLACE, first, op).Wait()
op.Free()
assert list(first) == [5, 5, 5]

ring = comm.Create_cart([ranks], periods=[True])
halo = array("i", [-1, -1])
ring.Ineighbor_allgather(array("i", [rank]), halo).Wait()
assert list(halo) == [(rank - 1) % ranks, (rank + 1) % ranks]

try:
    comm.Bcast(got, root=ranks)
    raise AssertionError("a root outside the communicator was accepted")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_ROOT

if rank == 0:
    print("right")

"""Times MPI_Init alone."""

import time

import mpi4py

mpi4py.rc.initialize = False
mpi4py.rc.finalize = True
from mpi4py import MPI  # noqa: E402

start = time.perf_counter()
MPI.Init()
seconds = MPI.COMM_WORLD.allreduce(time.perf_counter() - start, op=max)
if MPI.COMM_WORLD.rank == 0:
    print(f"result {MPI.COMM_WORLD.size}\nseconds {seconds}")

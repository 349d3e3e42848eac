"""The steps of a data-parallel loop: a broadcast object, summed arrays of several sizes, a transposition."""

import time

import numpy
from mpi4py import MPI

comm = MPI.COMM_WORLD
gradients = [numpy.empty(items) for items in (1, 1000, 100_000)]
rows = numpy.arange(comm.size * 4096, dtype=float) + comm.rank
columns = numpy.empty_like(rows)
total = 0.0

comm.Barrier()
start = time.perf_counter()
for step in range(1500):
    settings = comm.bcast({"step": step})
    for gradient in gradients:
        gradient.fill(settings["step"] + comm.rank)
    requests = [comm.Iallreduce(MPI.IN_PLACE, gradient) for gradient in gradients]
    comm.Alltoall(rows, columns)
    MPI.Request.Waitall(requests)
    total += sum(gradient[-1] for gradient in gradients) + columns[-1]
seconds = time.perf_counter() - start
if comm.rank == 0:
    print(f"result {total}\nseconds {seconds}")

"""Solves Poisson's equation on a small grid many times. PETSc's options choose the solver."""

import sys
import time

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

side = PETSc.Options().getInt("side", 24)
matrix = PETSc.Mat().createAIJ([side * side] * 2, nnz=(5, 2))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, side)
    matrix[row, row] = 4.0
    for near_y, near_x in (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1):
        if 0 <= near_y < side and 0 <= near_x < side:
            matrix[row, near_y * side + near_x] = -1.0
matrix.assemble()
solution, source = matrix.createVecs()
source.set(1.0)

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setFromOptions()
solver.solve(source, solution)
start = time.perf_counter()
for _ in range(1000):
    solver.solve(source, solution)
seconds = time.perf_counter() - start
PETSc.Sys.Print(f"result {solver.getIterationNumber()} {solution.norm():.8e}\nseconds {seconds}")

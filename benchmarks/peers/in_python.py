"""The racer that calls mpi4py. Its argument is the shared library that holds foreign.cpp."""

import sys
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_void_p

import mpi4py

mpi4py.rc.thread_level = "single"  # as in the other racers
from mpi4py import MPI


class Side(Structure):
    _fields_ = [("data", c_void_p), ("counts", POINTER(c_int)), ("offsets", POINTER(c_int)),
                ("blocks", c_int), ("items", c_int)]

    def message(self, tables: str = "") -> list:
        data = memoryview((c_double * self.items).from_address(self.data)).cast("B")
        counts, offsets = self.counts[: self.blocks], self.offsets[: self.blocks]
        if tables == "w":
            return [data, counts, [8 * offset for offset in offsets], [MPI.DOUBLE] * self.blocks]
        return [data, counts, offsets, MPI.DOUBLE] if tables == "v" and counts else [data, MPI.DOUBLE]


class Case(Structure):
    _fields_ = [("input", Side), ("output", Side), ("name", c_char_p),
                *((name, c_int) for name in ("row", "n", "root", "comm", "type", "op"))]


start = arguments = None


@CFUNCTYPE(None, POINTER(Case))
def choose(chosen):
    global start, arguments
    case = chosen.contents
    name = case.name.decode()
    tables = name[-1] if name[-1] in "vw" else ""
    send = case.input.message("" if "gather" in name else tables)
    receive = case.output.message("" if "scatter" in name else tables)
    arguments = {"barrier": [], "bcast": [receive]}.get(name, [send, receive])
    if name == "reduce_scatter":
        arguments.append(case.input.counts[: case.input.blocks])
    start = getattr(MPI.Comm.f2py(case.comm), "I" + name)  # the op is a sum and the root is 0 by default


@CFUNCTYPE(None)
def run():
    start(*arguments).Wait()


def abort(failure):
    print(repr(failure.exc_value), file=sys.stderr, flush=True)
    MPI.COMM_WORLD.Abort(1)


sys.unraisablehook = abort  # ctypes would swallow what a callback raises
CDLL(sys.argv[1]).take_foreign_turns(choose, run)

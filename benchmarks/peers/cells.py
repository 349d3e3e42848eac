"""What is raced. A cell is named family/collective/size, and then by whatever else sets it apart."""

from dataclasses import dataclass
from itertools import product
from typing import Iterator

KIB, MIB = 1 << 10, 1 << 20

TEN = "allreduce reduce bcast allgather alltoall reduce_scatter_block gather scatter scan barrier".split()
NINE = TEN[:-1]
VARYING = "reduce_scatter gatherv scatterv allgatherv alltoallv alltoallw".split()
OTHERS = VARYING + ["exscan"] + [f"neighbor_all{rest}" for rest in "gather gatherv toall toallv toallw".split()]
ALL = TEN + OTHERS
MOVES = "bcast gather scatter allgather alltoall".split()

SIX_SIZES = [8, KIB, 8 * KIB, 64 * KIB, MIB, 16 * MIB]
THREE_SIZES = [8, 8 * KIB, MIB]
ODD_SIZES = [1, 3, 25, 101, 777, 1537, 4097, 12345, 33333, 65537, 300001, 5000011]

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float", "double", "long_double"]
TYPES_OF_OPS = {
    "sum prod": INTEGERS + REALS + [f"{real}_complex" for real in REALS],
    "min max": INTEGERS + REALS,
    "land lor lxor": INTEGERS + ["bool"],
    "band bor bxor": INTEGERS + ["byte"],
    "minloc maxloc": ["short_int", "2int", "long_int"] + [f"{real}_int" for real in REALS],
}


@dataclass(frozen=True)
class Layout:
    """The cells that have the same one can share jobs."""

    ranks: int = 2
    interface: str = "c"
    messages: bool = False  # hnbc takes each rank for a node, and so uses no shared memory of its own


@dataclass(frozen=True)
class Cell:
    name: str
    layout: Layout
    our_forms: tuple[str, ...]  # all ratios are to the first
    their_forms: tuple[str, ...]
    settings: dict  # as racer.cpp reads them


def size_name(size: int) -> str:
    return next(f"{size // unit}{name}" for unit, name in ((MIB, "MiB"), (KIB, "KiB"), (1, "B")) if size % unit == 0)


def grid(family, collectives, sizes, variant="", layout=Layout(), ours=("nonblocking",), theirs=("nonblocking",),
         **settings) -> Iterator[Cell]:
    plain = dict(item="double", op="sum", counts="uneven", shift=0, in_place=0, inter=0, cases=1, vary="buffers",
                 in_flight=0, late=0)
    for collective in collectives:
        for size in sizes[:1] if collective == "barrier" else sizes:
            parts = [family, collective, "" if collective == "barrier" else size_name(size), variant]
            # All jobs together could not hold the longest buffers between their turns.
            own = dict(collective=collective, bytes=size, keep=int(size <= 16 * MIB))
            yield Cell("/".join(filter(None, parts)), layout, ours, theirs, plain | settings | own)


def all_cells() -> Iterator[Cell]:
    both = ("nonblocking", "blocking")
    yield from grid("headline", TEN, SIX_SIZES, ours=both, theirs=both)

    yield from grid("others", OTHERS, SIX_SIZES[:-1] + [4 * MIB])
    for form in ("blocking", "persistent"):
        yield from grid(form, ALL, THREE_SIZES, ours=(form,), theirs=("nonblocking", form))
    for count, sizes in ((32, [8, KIB, 64 * KIB]), (1000, [8])):
        yield from grid("in_flight", TEN, sizes, str(count), cases=count, in_flight=1)
    yield from grid("in_place", [name for name in NINE if name not in ("bcast", "scatter")], THREE_SIZES, in_place=1)
    yield from grid("inter", [name for name in TEN if name != "scan"], THREE_SIZES, inter=1)
    yield from grid("odd", NINE, ODD_SIZES, item="uint8")
    yield from grid("huge", ["allreduce", "bcast"], [256 * MIB])
    yield from grid("huge", ["allgather", "alltoall"], [64 * MIB])
    for item, shift in (("uint8", 1), ("double", 8)):
        yield from grid("unaligned", NINE, [KIB, 64 * KIB, MIB], item, item=item, shift=shift)
    for ops, items in TYPES_OF_OPS.items():
        for op, item in product(ops.split(), items):
            yield from grid("ops", ["allreduce"], [64, 64 * KIB], f"{op}/{item}", op=op, item=item)
    for op in ("user", "user_ordered"):
        yield from grid("ops", ["allreduce", "reduce", "reduce_scatter_block", "scan"], THREE_SIZES, op, op=op)
    for ranks, counts in product((2, 5), ("skewed", "sparse")):
        yield from grid("counts", VARYING, [64, 256 * KIB], f"{counts}/{ranks}ranks", Layout(ranks), counts=counts)
    for item in ("strided", "rows", "record", "nested"):
        yield from grid("datatypes", MOVES, [512, 32 * KIB, MIB], item, item=item)
    for vary, count in (("buffers", 40), ("sizes", 40)):
        yield from grid("changing", NINE, [8, 2 * KIB, 64 * KIB], vary, vary=vary, cases=count)
    yield from grid("changing", ["bcast", "reduce", "gather", "scatter"], THREE_SIZES, "roots", vary="roots", cases=2)
    yield from grid("late", TEN, THREE_SIZES, late=200)
    for ranks in (3, 5, 8):
        yield from grid(f"ranks{ranks}", TEN, [8, 8 * KIB, 256 * KIB], layout=Layout(ranks))
    yield from grid("messages", TEN, SIX_SIZES[:-1] + [4 * MIB], layout=Layout(messages=True))
    for interface in ("cpp", "fortran", "python"):
        yield from grid(interface, ALL, [8, 64 * KIB], layout=Layout(interface=interface))

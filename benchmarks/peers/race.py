"""Races hnbc and its peers, cell by cell, and writes tables and plots. docs/race.md has the method."""

import argparse
import itertools
import random
import re
import shlex
import signal
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

import report
from cells import Cell, all_cells
from job import Failure, Job
from libraries import TITLES, TOP, build_libraries, one_library
from results import Result, Results

LEAST_ROUNDS = 3


@dataclass
class Entry:
    """One form of a cell's call in one library."""

    library: str
    form: str
    calls: int = 1
    seconds: dict[int, float] = field(default_factory=dict)  # by round
    failure: str = ""
    retired: bool = False


def race_cell(cell: Cell, jobs: dict[str, Job], options) -> list[Result]:
    entries = [Entry(library, form) for library in jobs
               for form in (cell.our_forms if library == "hnbc" else cell.their_forms)]
    settings = " ".join(f"{name} {value}" for name, value in cell.settings.items())
    patience = options.patience + cell.settings["bytes"] / 1e7 + options.turn / 100
    lengths = []
    for number in range(options.rounds + 1):
        for entry in random.sample(entries, len(entries)):
            if entry.failure or entry.retired:
                continue
            try:
                seconds, length = jobs[entry.library].take_turn(f"{entry.form} {entry.calls} {settings}", patience)
            except Failure as failure:
                entry.failure, output = failure.args
                with (options.out / "failures.log").open("a") as log:
                    print(f"== {cell.name}, {entry.library}, {entry.form}: {entry.failure}\n{output[:2000]}", file=log)
                continue
            entry.seconds[number] = max(seconds, 1e-9)
            lengths.append(length)
            each = length / (entry.calls + entry.calls // 4 + 1)
            if number == 0:  # a turn of cold calls says little about the next
                each = min(each, 3 * seconds * cell.settings["cases"] ** cell.settings["in_flight"] + 2e-5)
            entry.calls = max(1, min(int(options.turn / 1e3 / each), int(options.turn * 100)))
            # One that busy-waits on a shared core would take all the time, and is no match anyway.
            ours = entries[0].seconds.values()
            entry.retired = number > 0 and length > 0.02 and bool(ours) and min(entry.seconds.values()) > 20 * max(ours)
        if number >= LEAST_ROUNDS and sum(lengths) > options.limit:
            break
    return [result_of(cell, entry, entries[0]) for entry in entries]


def result_of(cell: Cell, entry: Entry, ours: Entry) -> Result:
    """Round 0 only warms up."""
    if entry.failure:
        return Result(cell.name, entry.library, entry.form, failure=entry.failure)
    counted = {number: seconds for number, seconds in entry.seconds.items() if number > 0}
    ratios = [] if ours.failure else [seconds / ours.seconds[number] for number, seconds in counted.items()]
    return Result(cell.name, entry.library, entry.form, statistics.median(counted.values()) * 1e6,
                  statistics.median(ratios) if ratios else 0, len(counted))


def race(cells: list[Cell], libraries: dict, results: Results, options):
    order = list(dict.fromkeys(cell.layout for cell in cells))
    with tqdm(total=len(cells), unit="cell", disable=None, leave=False) as progress:
        for layout, group in itertools.groupby(sorted(cells, key=lambda cell: order.index(cell.layout)),
                                               lambda cell: cell.layout):
            jobs = {name: Job(library, layout, shlex.split(options.wrap) if name == "hnbc" else [])
                    for name, library in libraries.items() if layout.interface in [*library.racers, "cpp"]}
            try:
                for cell in group:
                    progress.set_description_str(f"{cell.name:50}")
                    results.cells[cell.name] = race_cell(cell, jobs, options)
                    progress.update()
            finally:
                for job in jobs.values():
                    job.hang_up()
                for name, job in jobs.items():
                    output = job.stop(10 if name == "hnbc" else 2)
                    if name == "hnbc" and output:
                        progress.write(output)
                results.save()


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/race", description=__doc__)
    parser.add_argument("cells", nargs="*", default=["headline"],
                        help="headline (the default), wide, or patterns that match a cell's name up to a /")
    parser.add_argument("--list", action="store_true", help="name the cells, and race none")
    parser.add_argument("--report", action="store_true", help="only write the tables and plots again")
    parser.add_argument("--publish", action="store_true", help="only write them, into docs/race")
    parser.add_argument("--out", type=Path, default=TOP / "build/race/results", help="where results gather")
    parser.add_argument("--against", help="some of " + ",".join(list(TITLES)[1:]) + ", or none")
    parser.add_argument("--rounds", type=int, default=9, help="the most rounds for a cell (%(default)s)")
    parser.add_argument("--turn", type=float, default=2, metavar="MS", help="the length of a turn (%(default)s)")
    parser.add_argument("--limit", type=float, default=6, metavar="SECONDS",
                        help=f"a cell that has taken this long stops after {LEAST_ROUNDS} rounds (%(default)s)")
    parser.add_argument("--patience", type=float, default=5, metavar="SECONDS",
                        help="a turn times out after this, and 0.1 more for each MB (%(default)s)")
    parser.add_argument("--wrap", default="", metavar="COMMAND", help="what hnbc's ranks run under, such as a profiler")
    parser.add_argument("--peers", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--hnbc", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--smoke", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.rounds < 1 or options.turn <= 0:
        parser.error("--rounds and --turn must be positive")
    options.against = re.findall(r"[^,\s]+", (options.against or ",".join(TITLES)).lower())
    for name in set(options.against) - {*TITLES, "none"}:
        parser.error(f"there is no peer called {name}")
    chosen = set()
    for pattern in options.cells:
        try:
            start = re.compile(r"(?!headline/)" if pattern == "wide" else f"(?:{pattern.rstrip('/')})(/|$)", re.I)
        except re.error as error:
            parser.error(f"{pattern} is not a regular expression: {error}")
        found = {cell.name for cell in all_cells() if start.match(cell.name)}
        if not found:
            parser.error(f"no cell matches {pattern}; --list wide names them")
        chosen |= found
    options.cells = [cell for cell in all_cells() if cell.name in chosen]
    return options


def main() -> int:
    options = parse_options()
    if options.list:
        print(*(cell.name for cell in options.cells), sep="\n")
        return 0
    results = Results(options.out / "cells.csv")
    if options.report or options.publish:
        if not results.cells:
            sys.exit(f"there are no results in {options.out}")
        report.write(results, TOP / "docs/race" if options.publish else options.out)
        return 0

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options.out.mkdir(parents=True, exist_ok=True)
    libraries = one_library(*options.smoke) if options.smoke else {
        name: library for name, library in build_libraries(options.peers.resolve(), options.hnbc.resolve()).items()
        if name in ["hnbc", *options.against]}
    start = time.monotonic()
    race(options.cells, libraries, results, options)
    report.write(results, options.out)
    raced = {cell.name: results.cells[cell.name] for cell in options.cells}
    print(report.summary(raced))
    print(f"{len(raced)} cells took {time.monotonic() - start:.0f} s. The tables and plots are in {options.out}.")
    return int(any(result.failure and (result.library == "hnbc" or options.smoke)
                   for cell in raced.values() for result in cell))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. The cells that ended are kept.")

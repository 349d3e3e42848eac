"""The race's tables, in Markdown."""

import os
import re
from pathlib import Path

import plots
from cells import SIX_SIZES, TEN, size_name
from libraries import TITLES
from results import Cells, Results, best_peer, by_family, mean, peers_in, ratios, write_csv

BEHIND = 1 / 1.1  # below this ratio hnbc takes over 10% longer


def title(library: str) -> str:
    return TITLES.get(library, library)


def figure(value: float) -> str:
    return "" if not value else f"{value:.2f}" if value < 10 else f"{value:,.0f}"


def table(heads: list[str], rows) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [heads, ["---"] * len(heads), *rows])


def behind(cells: Cells) -> Cells:
    return {name: cell for name, cell in cells.items() if (best := best_peer(cell)) and best.ratio < BEHIND}


def means_table(cells: Cells) -> str:
    def row(name, library):
        nonblocking = ratios(cells, False, library)
        return [name, len(nonblocking), figure(mean(nonblocking)), figure(min(nonblocking, default=0)),
                *(figure(mean(ratios(cells, True, library, ours))) for ours in (0, 1))]

    return table(["peer", "cells", "non-blocking", "its least cell", "blocking", "blocking, over hnbc's blocking"],
                 [*(row(title(library), library) for library in peers_in(cells)), row("**the best in each cell**", "")])


def sizes_table(cells: Cells) -> str:
    def entry(name):
        if name not in cells:
            return ""
        one = {name: cells[name]}
        return " / ".join(figure(mean(ratios(one, blocking))) for blocking in (False, True))

    return table(["", *map(size_name, SIX_SIZES)],
                 [[name, *(entry(f"headline/{name}/{size_name(size)}") for size in SIX_SIZES)] for name in TEN[:-1]]
                 + [["barrier", entry("headline/barrier"), *[""] * (len(SIX_SIZES) - 1)]])


def families_table(cells: Cells) -> str:
    rows = []
    for family, its_cells in by_family(cells).items():
        best = ratios(its_cells)
        rows.append([family, len(its_cells), figure(mean(best)), figure(min(best, default=0)),
                     len(behind(its_cells)), figure(mean(ratios(its_cells, library="openmpi4")))])
    return table(["family", "cells", "mean against the best", "least", "over 10% behind", "mean against Open MPI 4"],
                 rows)


def ranking(cells: Cells, most: int | None = None) -> str:
    peers = peers_in(cells)
    ranked = sorted(cells.values(), key=lambda cell: best.ratio if (best := best_peer(cell)) else 0)

    def entry(cell, library):
        best = best_peer(cell, library=library)
        return figure(best.ratio) if best else next((its.failure for its in cell if its.library == library), "")

    return table(["cell", "hnbc, µs", "best", *map(title, peers)],
                 [[cell[0].cell, cell[0].failure or figure(cell[0].microseconds), entry(cell, ""),
                   *(entry(cell, library) for library in peers)] for cell in ranked[:most]])


def failures_table(cells: Cells) -> str:
    kinds = {}
    for result in (result for cell in cells.values() for result in cell if result.failure):
        kinds.setdefault((title(result.library), result.form, result.failure), []).append(result.cell)
    return table(["library", "form", "what happened", "cells", "the first"],
                 [[*kind, len(names), ", ".join(names[:3])] for kind, names in sorted(kinds.items())]) if kinds else ""


def summary(cells: Cells) -> str:
    headline = by_family(cells).get("headline")
    return "\n".join(filter(None, [ranking(cells, 30), families_table(cells), failures_table(cells),
                                   headline and means_table(headline)]))


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def write(results: Results, directory: Path):
    """The ranking of all cells is long, and goes beside the results only."""
    directory.mkdir(parents=True, exist_ok=True)
    headline = by_family(results.cells).get("headline", {})
    wide = {name: cell for name, cell in results.cells.items() if name not in headline}
    parts = ["# Results of the race\n",
             f"Written by `scripts/race`, on {machine()}. **A ratio is a peer's time over hnbc's**, and a mean is "
             "geometric.\n"]
    if ratios(headline):
        (directory / "headline.svg").write_text(plots.headline(headline))
        write_csv(headline, directory / "headline.csv")
        parts += ["## Ten collectives at 2 ranks\n", "![hnbc's speed as a multiple of each peer's](headline.svg)\n",
                  "Each peer's calls over hnbc's non-blocking ones, except in the last column.\n",
                  means_table(headline),
                  "The best non-blocking / the best blocking call of any peer:\n", sizes_table(headline)]
    if ratios(wide):
        (directory / "wide.svg").write_text(plots.wide(wide))
        parts += ["## The wide race\n", "![Each cell's ratio to the best non-blocking peer](wide.svg)\n",
                  families_table(wide), "### The cells that are over 10% behind\n", ranking(behind(wide))]
    if failures := failures_table(results.cells):
        parts += ["## Failures\n", failures]
    (directory / "README.md").write_text("\n".join(parts))
    (results.path.parent / "ranking.md").write_text(ranking(results.cells))

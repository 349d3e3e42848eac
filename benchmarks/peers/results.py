"""The results of all races so far. A cell that is raced again replaces its rows."""

import csv
import statistics
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from cells import all_cells


@dataclass
class Result:
    cell: str
    library: str
    form: str
    microseconds: float = 0
    ratio: float = 0  # its time over that of the cell's first result, which is hnbc's; 0 if either failed
    rounds: int = 0
    failure: str = ""


Cells = dict[str, list[Result]]


class Results:
    def __init__(self, path: Path):
        self.path = path
        self.cells: Cells = {}
        for row in csv.DictReader(path.read_text().splitlines()) if path.exists() else []:
            result = Result(*(column.type(row[column.name]) for column in fields(Result)))
            self.cells.setdefault(result.cell, []).append(result)

    def save(self):
        self.cells = {cell.name: self.cells[cell.name] for cell in all_cells() if cell.name in self.cells}
        write_csv(self.cells, self.path)


def write_csv(cells: Cells, path: Path):
    with path.open("w") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(column.name for column in fields(Result))
        table.writerows([f"{value:.4g}" if isinstance(value, float) else value for value in astuple(result)]
                        for cell in cells.values() for result in cell)


def by_family(cells: Cells) -> dict[str, Cells]:
    families = {}
    for name, cell in cells.items():
        families.setdefault(name.split("/")[0], {})[name] = cell
    return families


def peers_in(cells: Cells) -> list[str]:
    return list(dict.fromkeys(result.library for cell in cells.values() for result in cell if result.library != "hnbc"))


def best_peer(cell: list[Result], blocking: bool = False, library: str = "") -> Result | None:
    """A persistent call counts as non-blocking."""
    return min((result for result in cell if result.library != "hnbc" and library in ("", result.library)
                and result.ratio and (result.form == "blocking") == blocking),
               key=lambda result: result.ratio, default=None)


def ratios(cells: Cells, blocking: bool = False, library: str = "", ours: int = 0) -> list[float]:
    """The best peer's time over that of one of hnbc's forms, in each cell that has both."""
    return [best.ratio / cell[ours].ratio for cell in cells.values()
            if (best := best_peer(cell, blocking, library)) and cell[ours].ratio]


def mean(values: list[float]) -> float:
    return statistics.geometric_mean(values) if values else 0

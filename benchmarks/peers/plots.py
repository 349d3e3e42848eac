"""The race's plots. They have no background, and their colours read on light and dark pages."""

import math

from libraries import TITLES
from results import Cells, by_family, mean, peers_in, ratios

GREY, BLUE, ORANGE = "#7d8590", "#3b82d9", "#d9822b"
WIDTH, LEFT, RIGHT = 640, 120, 590


def picture(height: int, title: str, parts: list[str]) -> str:
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" '
            f'font-family="Helvetica,Arial,sans-serif" font-size="13" fill="{GREY}">\n<title>{title}</title>\n'
            f'<text x="8" y="20" font-size="15" font-weight="bold">{title}</text>\n' + "\n".join(parts) + "\n</svg>\n")


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = GREY) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def bar(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" rx="2" fill="{colour}"/>'


def tick(x: float, bottom: int, ratio: float) -> str:
    return (f'<path d="M{x:.0f} 54V{bottom}" stroke="{GREY}" opacity="{1 if ratio == 1 else 0.2}"/>'
            + text(x, bottom + 16, f"{ratio:g}×", "middle"))


def headline(cells: Cells) -> str:
    rows = {TITLES.get(library, library) or "the best of all": [mean(ratios(cells, blocking, library))
                                                                 for blocking in (False, True)]
            for library in [*peers_in(cells), ""]}
    most = max(map(max, rows.values()))
    scale, bottom = (RIGHT - LEFT) / most, 58 + 34 * len(rows)
    parts = [tick(LEFT + scale, bottom, 1)]
    for x, colour, words in ((LEFT, BLUE, "its non-blocking calls"), (LEFT + 170, ORANGE, "its blocking calls")):
        parts += [bar(x, 33, 11, 11, colour), text(x + 17, 43, words)]
    for row, (name, pair) in enumerate(rows.items()):
        y = 60 + 34 * row
        parts.append(text(LEFT - 10, y + 17, name, "end"))
        for top, ratio, colour in zip((y, y + 14), pair, (BLUE, ORANGE)):
            parts += [bar(LEFT, top, ratio * scale, 12, colour),
                      text(LEFT + ratio * scale + 6, top + 11, f"{ratio:.1f}×", colour=colour)]
    return picture(bottom + 24, "How many times as fast hnbc is: ten collectives, 8 B to 16 MiB, 2 ranks", parts)


def wide(cells: Cells) -> str:
    def x_of(ratio):
        return LEFT + (RIGHT + 30 - LEFT) * (min(max(math.log2(ratio), -2), 4) + 2) / 6

    rows = {family: found for family, its_cells in by_family(cells).items() if (found := ratios(its_cells))}
    bottom = 58 + 20 * len(rows)
    parts = [text(LEFT, 43, "A dot is a cell, and a bar is the mean. The ends hold all that lie beyond.")]
    parts += [tick(x_of(2**power), bottom, 2**power) for power in range(-2, 5)]
    for row, (family, found) in enumerate(rows.items()):
        y = 66 + 20 * row
        parts.append(text(LEFT - 12, y + 4, family, "end"))
        for colour, faster in ((BLUE, True), (ORANGE, False)):
            dots = "".join(f"M{x_of(ratio):.0f} {y + index * 3 % 7 - 3}h.1" for index, ratio in enumerate(found)
                           if (ratio >= 1) == faster)
            if dots:
                parts.append(f'<path d="{dots}" stroke="{colour}" stroke-width="4" stroke-linecap="round"/>')
        parts.append(bar(x_of(mean(found)) - 1, y - 8, 3, 16, GREY))
    return picture(bottom + 24, "hnbc's speed as a multiple of each cell's best non-blocking peer's", parts)

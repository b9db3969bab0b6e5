"""What a single row looks like, beside the rows below it: names, or somebody's values."""

import re
from dataclasses import dataclass

from privnb._io._reading._layout._grid import Row
from privnb._io._reading._values._cells import means_missing
from privnb._io._reading._values._dates import resembles_date
from privnb._io._reading._values._numbers import is_number

_LIKE_DATA = re.compile(r"[-+]?\d[\d\s.,:/T-]*|\S+@\S+\.\w+")


def is_value(cell: str) -> bool:
    """A number, a date or an address, which seldom names a column."""
    if not any(map(str.isdigit, cell[:40])) and "@" not in cell:
        return False
    return len(cell) < 100 and bool(
        _LIKE_DATA.fullmatch(cell) or is_number(cell) or resembles_date(cell)
    )


def is_label(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_value(cell) and not means_missing(cell)


def filled_cells(row: Row) -> Row:
    return [cell for cell in row if cell]


def all_labels(row: Row) -> bool:
    return any(row) and all(map(is_label, filled_cells(row)))


@dataclass(frozen=True)
class Body:
    """A sample of the rows under a would-be header."""

    rows: list[Row]

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows if row[place]]

    def holds_values(self, place: int) -> bool:
        cells = [cell for cell in self.column(place) if not means_missing(cell)]
        return sum(map(is_value, cells)) > 0.8 * len(cells)

    def contrast(self, row: Row) -> int:
        """How many columns of values the row tops with a label that does not recur there."""
        return sum(
            is_label(cell) and self.holds_values(place) and cell not in self.column(place)
            for place, cell in enumerate(row)
        )

    def echoes(self, row: Row) -> int:
        """How many of the row's cells recur in their own columns, as a name does not."""
        others = Body([each for each in self.rows if each != row])  # joined files repeat a header
        return sum(cell in others.column(place) for place, cell in enumerate(row))

    def admits(self, row: Row) -> bool:
        """Whether the row has values just where the others do, and they have some."""
        cells = {at: cell for at, cell in enumerate(row) if cell and not means_missing(cell)}
        alike = (is_value(cell) == self.holds_values(at) for at, cell in cells.items())
        return any(map(is_value, row)) and all(alike)

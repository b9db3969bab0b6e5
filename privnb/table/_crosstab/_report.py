"""The result of `crosstab`. Every view of it may be published, so none counts the primary cells."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._io._saving import write_sheets, write_text
from privnb._reporting._charts import INK, PROTECTED, short_labels
from privnb._reporting._made import note_made
from privnb._reporting._notices import count_of, inflect, list_names
from privnb._reporting._release import CheckedData
from privnb._reporting._views import Summary, as_html, as_page, as_text, escape_html, list_html
from privnb.table._crosstab._request import COUNT, SUM
from privnb.table._crosstab._wide import SYMBOL, as_rows, wide_html, widen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 20
_TEXT_ROWS = 12


@dataclass(frozen=True, eq=False)
class Crosstab(CheckedData):
    """One or several tables that passed the attack. ``save`` writes them as they are printed.

    Attributes
    ----------
    data
        A row for each cell: the ``by`` columns, ``"count"``, and ``"sum"`` if there are ``values``.
        Margins are labelled ``"Total"``, and a hidden cell is missing.
    groupings
        Each table's columns.
    footnotes
        What is printed under the tables.
    adds_up
        False if people fall in several cells, so that counts exceed their totals.
    hidden, zeros
        How many cells are hidden, and how many show 0.
    homogeneous
        The cells that hold a whole row or column. Everyone with their other labels also has
        their label in the column named under ``"reveals"``.
    primary, optimal
        How many of the hidden cells are sensitive themselves, and whether it is proven that no
        fewer others would protect them. No view shows these. Do not publish them.
    """

    data: pd.DataFrame
    by: list[Hashable]
    groupings: list[list[Hashable]]
    values: Hashable | None
    person: Hashable | None
    threshold: int
    footnotes: tuple[str, ...]
    adds_up: bool
    hidden: int
    zeros: int
    homogeneous: pd.DataFrame
    primary: int
    optimal: bool
    notices: tuple[str, ...]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The wide tables by title, with ``*`` for hidden cells."""
        subjects = {COUNT: "People", SUM: f"Sum of {self.values}"}
        return {
            f"{subject} by {', '.join(map(str, table))}": note_made(
                widen(self.data, self.by, table, name)
            )
            for table in self.groupings
            for name, subject in subjects.items()
            if name in self.data
        }

    def to_frame(self) -> pd.DataFrame:
        """The first of the wide ``tables``."""
        return next(iter(self.tables.values())).copy()

    def _checked_tables(self) -> list[pd.DataFrame]:
        return [self.data, *vars(self).get("tables", {}).values()]

    def _aggregates(self) -> Mapping[str, Any]:
        names = "groupings values threshold hidden zeros footnotes data"
        return {name: getattr(self, name) for name in names.split()}

    def _group_notices(self) -> list[str]:
        notices = []
        if count := len(self.homogeneous):
            notices.append(
                f"{count_of(count, 'row or column', 'rows or columns')} "
                f"{inflect(count, 'is', 'are')} all in one cell, which tells the "
                f"{list_names(self.homogeneous.iloc[:, -1].unique())} of everyone there. If that "
                "is private, merge labels first. `.homogeneous` lists the cells."
            )
        if self.zeros:
            notices.append(
                f"{count_of(self.zeros, 'cell')} {inflect(self.zeros, 'shows', 'show')} 0, which "
                "tells that nobody has those labels together."
            )
        return notices

    def _summary(self) -> Summary:
        cells = count_of(len(self.data), "cell")
        headline = (
            f"{self.hidden:,} of {cells} are hidden, so that no count under {self.threshold} can "
            "be worked back."
            if self.hidden
            else f"None of {cells} needs hiding."
        )
        advice = [
            'Publish what `.save("table.xlsx")` writes, or `.csv` or `.html`. For more tables of '
            "these people, ask for all at once with a list of lists: made apart, they can give "
            "each other's cells back."
        ]
        notices = [*self._group_notices(), *self.notices]
        return Summary("Crosstab", headline, False, advice=advice, notices=notices)

    def _tables_html(self, *, scroll: bool) -> str:
        tables = (wide_html(title, wide, scroll=scroll) for title, wide in self.tables.items())
        notes = "<br>".join(map(escape_html, self.footnotes))
        return f'{"".join(tables)}<div style="margin:6px 0;max-width:60em">{notes}</div>'

    def __repr__(self) -> str:
        headline, *notes = as_text(self._summary()).splitlines()
        (title, wide), *others = self.tables.items()
        shown = wide.to_string(max_rows=_TEXT_ROWS, max_cols=8)
        more = [f"`.tables` has {count_of(len(others), 'more table')}."] * bool(others)
        return "\n".join([headline, title, shown, *self.footnotes[:1], *more, *notes])

    def _repr_html_(self) -> str:
        summary = self._summary()
        return (
            as_html(replace(summary, advice=(), notices=()), [])
            + self._tables_html(scroll=True)
            + list_html("What to do next", summary.advice)
            + list_html("Notes", summary.notices)
        )

    def _write(self, target: Path) -> None:
        if target.suffix.lower() in (".html", ".htm"):
            write_text(target, as_page(next(iter(self.tables)), self._tables_html(scroll=False)))
        else:
            super()._write(target)

    def _save_data(self, path: Path) -> None:
        sheets = {title: as_rows(wide) for title, wide in self.tables.items()}
        write_sheets(sheets, self.footnotes, path)

    def _draw(self, ax: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        title, wide = next(iter(self.tables.items()))
        hidden = wide.to_numpy() == SYMBOL
        shades = LinearSegmentedColormap.from_list("people", [f"{PROTECTED}00", PROTECTED])
        counts = np.where(hidden, np.nan, wide.to_numpy()).astype(float)
        ax.imshow(np.log1p(counts), cmap=shades, vmin=0, aspect="auto", interpolation="nearest")
        size = min(30, 6_000 / max(wide.shape) ** 2)
        down, across = np.nonzero(hidden)
        ax.scatter(across, down, s=size, marker="x", color=INK, linewidths=0.8)
        rows = [", ".join(row[: wide.index.nlevels]) for row in as_rows(wide)[1:]]
        for axis, labels in ((ax.xaxis, list(wide.columns)), (ax.yaxis, rows)):
            ticks = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
            axis.set_ticks(ticks, short_labels([labels[at] for at in ticks], 20), fontsize=7)
        ax.tick_params("x", labelrotation=90 * (wide.shape[1] > 5))
        ax.set_title(f"{title}: darker is more, x is hidden")

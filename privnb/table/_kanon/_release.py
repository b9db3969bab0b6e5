"""The report of a release: its rows and figures, with their views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._io._saving import write_table
from privnb._reporting._charts import PROTECTED, Chart, short_labels
from privnb._reporting._notices import percent
from privnb._reporting._views import Summary
from privnb.table._audit._charts import draw_before_and_after
from privnb.table._kanon._figures import ReleaseFigures
from privnb.table._kanon._wording import methods_paragraph, summarize_release

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 10


@dataclass(frozen=True, eq=False)
class Release(ReleaseFigures):
    """A table that passed its check, and what that cost.

    Share ``data``, or what ``save("release.csv")`` writes. The rest of this report describes the
    input, and is not covered by the guarantee.

    Attributes
    ----------
    data
        The released rows, shuffled.
    output
        ``"typed"`` if a class's values stand for its members' own, else ``"labels"``.
    loss
        The information lost, in ``measure``. Typed output has ``"distortion"``: the mean distance
        of a cell from the truth, as a share of its column's range; a changed category counts 1.
    loss_by_column
        From 0, intact, to 1, gone. It is GCP or distortion where the measure is discernibility.
    levels, optimal
        For the lattice, each column's level and whether no other levels lose less; else None.
    variance_lost
        For MDAV, the percentage of the standardised columns' variance that is gone; else None.
    suppressed
        The input's index labels of the rows that were left out.
    before, after
        Audits of the input and of the release. ``after.t`` is measured from the input.
    dropped
        The columns that were left out: identifiers, and unlisted ones that others may know.
    """

    @property
    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        return methods_paragraph(self)

    def _published_data(self) -> pd.DataFrame:
        return self.data

    def _checked_tables(self) -> list[pd.DataFrame]:
        return [self.data]

    def _repeats_people(self) -> bool:
        return self.after.rows > self.after.people

    def _save_data(self, path: Path) -> None:
        write_table(self.data, path)

    def _aggregates(self) -> Mapping[str, Any]:
        names = (
            "guarantee output loss measure levels optimal variance_lost person weights dropped "
            "methods"
        )
        return {
            **super()._aggregates(),
            **{name: getattr(self, name) for name in names.split()},
            "rows": self.after.rows,
            "suppressed": self.before.rows - self.after.rows,
            "by_column": self._by_column(),
            "hardest_hit": self._hardest_hit(),
        }

    def _summary(self) -> Summary:
        return summarize_release(self)

    def _draw(self, ax: "Axes") -> None:
        worst = self.loss_by_column.sort_values().tail(_MOST_BARS)
        bars = ax.barh(range(len(worst)), worst.to_numpy(), color=PROTECTED)
        ax.bar_label(bars, [percent(share) for share in worst], padding=2, fontsize=8)
        ax.set_yticks(range(len(worst)), short_labels(worst.index))
        what = "Change in values" if self.output == "typed" else "Detail lost"
        what = "Cells blanked" if self.method == "cells" else what
        ax.set(xlim=(0, 1.12), xticks=[], title=f"{what}, by column")
        ax.spines["bottom"].set_visible(False)

    def _draw_sizes(self, ax: "Axes") -> None:
        draw_before_and_after(ax, self.before.class_sizes, self.after.class_sizes, self.k)

    def _charts(self) -> Sequence[Chart]:
        return [
            Chart(self._draw_sizes, alt="Rows by the size of their class, before and after"),
            Chart(self._draw, alt="The share of detail that each column lost", size=(4.2, 2.6)),
        ]

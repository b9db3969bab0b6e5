"""The chart of rows by the size of their class, for one audit or for two side by side."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from privnb._data._codes import totals
from privnb._reporting._charts import EXPOSED, PROTECTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_STARTS = (1, 2, 3, 5, 10, 20, 50, 100)


def _band_starts(threshold: int) -> list[int]:
    return sorted({*_BAND_STARTS, threshold})


def _rows_by_band(class_sizes: pd.DataFrame, starts: list[int]) -> np.ndarray:
    band = np.searchsorted(starts, class_sizes.index, side="right") - 1
    return totals(band, len(starts), class_sizes["rows"].to_numpy())


def _label(ax: "Axes", starts: list[int]) -> None:
    names = [f"{low}" if low + 1 == high else f"{low}-{high - 1}" for low, high in pairwise(starts)]
    ax.set_xticks(range(len(starts)), [*names, f"{starts[-1]}+"], fontsize=7.5)
    ax.set(xlabel="People who look the same", ylabel="Rows", title="How large is the crowd?")
    ax.legend()


def draw_class_sizes(ax: "Axes", class_sizes: pd.DataFrame, threshold: int) -> None:
    starts = _band_starts(threshold)
    rows, exposed = _rows_by_band(class_sizes, starts), np.array(starts) < threshold
    for chosen, colour, hatch, label in (
        (exposed, EXPOSED, "//", f"fewer than {threshold}"),
        (~exposed, PROTECTED, "", f"{threshold} or more"),
    ):
        if chosen.any():
            places = np.flatnonzero(chosen)
            bars = ax.bar(places, rows[chosen], color=colour, hatch=hatch, label=label)
            ax.bar_label(bars, [f"{n:,}" if n else "" for n in rows[chosen]], fontsize=8)
    ax.margins(y=0.15)
    _label(ax, starts)


def draw_before_and_after(ax: "Axes", before: pd.DataFrame, after: pd.DataFrame, k: int) -> None:
    starts = _band_starts(k)
    for class_sizes, shift, colour, hatch, label in (
        (before, -0.2, EXPOSED, "//", "before"),
        (after, 0.2, PROTECTED, "", "after"),
    ):
        rows = _rows_by_band(class_sizes, starts)
        ax.bar(np.arange(len(rows)) + shift, rows, 0.4, color=colour, hatch=hatch, label=label)
    _label(ax, starts)

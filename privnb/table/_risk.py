"""The audit report, measured from a table of cells. Its costly parts are computed on demand."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from privnb._charts import EXPOSED, PROTECTED
from privnb._checks import check_count
from privnb._notices import counted, listed
from privnb._views import Summary
from privnb.errors import InputError
from privnb.report import Report
from privnb.table import _causes
from privnb.table._cells import Cells
from privnb.table._codes import examples, group, totals
from privnb.table._diversity import Overall, Spread, spreads
from privnb.table._guarantee import PEOPLE
from privnb.table._population import population_uniques
from privnb.table._request import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Audit"]

_BAND_STARTS = (1, 2, 3, 5, 10, 20, 50, 100)
_FIGURES = (
    "rows people k classes uniques threshold below_k prosecutor_risk journalist_risk marketer_risk "
    "l entropy_l t homogeneous population population_uniques estimator uniques_with_unlisted"
)


class Rows(Protocol):
    """The two answers that need more than the cells."""

    def by_row(self, of_cell: np.ndarray) -> pd.Series:
        """Spread a figure for each cell over the input's rows."""

    def uniques_with_unlisted(self, cells: Cells, classes: np.ndarray) -> int:
        """The people who are alone once the unlisted columns split each cell's class."""


@dataclass(frozen=True, eq=False)
class Audit(Report):
    """Who can be singled out in a table, and by which columns.

    Attributes
    ----------
    k, classes
        The people in the smallest class, and the number of classes.
    uniques, below_k
        How many people have a row in a class of one, and in one of fewer than ``threshold``.
    prosecutor_risk
        The highest chance of finding someone who is known to be in the table: ``1 / k``.
    journalist_risk
        The same for someone who may be anywhere in the population that the weights describe.
    marketer_risk
        The share of rows that an attacker who tries them all would match rightly.
    unlisted
        The columns that are neither quasi-identifiers, sensitive nor identifiers.
    """

    k: int
    classes: int
    uniques: int
    below_k: int
    threshold: int
    prosecutor_risk: float
    journalist_risk: float
    marketer_risk: float
    rows: int
    people: int
    population: int | None
    qi: list[Hashable]
    sensitive: list[Hashable]
    person: Hashable | None
    identifiers: list[Hashable]
    unlisted: list[Hashable]
    notices: tuple[str, ...]
    _cells: Cells = field(repr=False)
    _class_of_cell: np.ndarray = field(repr=False)
    _sizes: np.ndarray = field(repr=False)
    _overall: Sequence[Overall] = field(repr=False)
    _rows: Rows = field(repr=False)

    @cached_property
    def record_risk(self) -> pd.Series:
        """Each row's prosecutor risk, one over the people in its class, on the input's index."""
        return self._rows.by_row(1 / self._sizes[self._class_of_cell])

    @cached_property
    def _spreads(self) -> list[Spread]:
        return spreads(self._cells, self._class_of_cell, self.classes)

    @cached_property
    def l(self) -> int | None:  # noqa: E743
        """The fewest different sensitive values in a class. None without ``sensitive``."""
        return min((int(spread.distinct().min()) for spread in self._spreads), default=None)

    @cached_property
    def entropy_l(self) -> float | None:
        """How many equally common values the least varied class is worth."""
        return min((float(spread.entropy_l().min()) for spread in self._spreads), default=None)

    def recursive_c(self, l: int = 2) -> float:
        """The table is recursive (c, l)-diverse for every c above this, which may be infinite."""
        l = check_count(l, "l")
        if not self._spreads:
            raise InputError("Diversity is that of a sensitive column. Audit with sensitive=.")
        return max(float(spread.recursive_c(l).max()) for spread in self._spreads)

    @cached_property
    def t(self) -> float | None:
        """The greatest distance of a class's sensitive values from the whole input's."""
        pairs = zip(self._spreads, self._overall, strict=True)
        return max((float(spread.distance(whole).max()) for spread, whole in pairs), default=None)

    @cached_property
    def homogeneous(self) -> int | None:
        """How many people are in a class with a single value of some sensitive column."""
        if not self._spreads:
            return None
        return self._cells.people(self._alike[self._class_of_cell])

    @property
    def _alike(self) -> np.ndarray:
        """By class: whether it has a single value of some sensitive column."""
        alike = [spread.distinct() == 1 for spread in self._spreads]
        return np.any([np.zeros(self.classes, dtype=bool), *alike], axis=0)

    @cached_property
    def _weighted(self) -> bool:
        return self._cells.weights is not None

    @cached_property
    def _can_diversify(self) -> bool:
        return all(len(whole.shares) > 1 for whole in self._overall)

    @cached_property
    def _estimate(self) -> tuple[float, str] | tuple[None, None]:
        if self.population is None:
            return None, None
        return population_uniques(self.class_sizes["classes"], self.population)

    @property
    def population_uniques(self) -> float | None:
        """A rough estimate of how many are unique in the population. None without its size."""
        return self._estimate[0]

    @property
    def estimator(self) -> str | None:
        """Whose estimate ``population_uniques`` is: Pitman's or Zayatz's."""
        return self._estimate[1]

    @cached_property
    def uniques_with_unlisted(self) -> int:
        """How many people are unique to someone who knows the unlisted columns too."""
        if not self.unlisted:
            return self.uniques
        return self._rows.uniques_with_unlisted(self._cells, self._class_of_cell)

    @cached_property
    def causes(self) -> pd.DataFrame:
        """By column, worst first: ``values``, ``uniques_alone`` and ``uniques_without`` it."""
        return _causes.causes(self._cells)

    @cached_property
    def combinations(self) -> pd.DataFrame:
        """The smallest sets of ``columns`` that single people out: ``size`` and ``uniques``."""
        return _causes.combinations(self._cells, self.uniques)

    @cached_property
    def class_sizes(self) -> pd.DataFrame:
        """By the number of people in a class: how many such ``classes``, and their ``rows``."""
        size, of_class, classes = np.unique(self._sizes, return_inverse=True, return_counts=True)
        rows = totals(of_class[self._class_of_cell], len(size), self._cells.rows)
        return pd.DataFrame({"classes": classes, "rows": rows}, pd.Index(size, name="size"))

    def _aggregates(self) -> Mapping[str, Any]:
        lists = ("qi", "sensitive", "person", "identifiers", "unlisted", "notices", "combinations")
        return {
            **{name: getattr(self, name) for name in (*_FIGURES.split(), *lists)},
            "causes": self.causes.reset_index(),
            "class_sizes": self.class_sizes.reset_index(),
        }

    def _of_everyone(self, people: int) -> str:
        return f"{people:,} of {counted(self.people, *PEOPLE)} ({percent(people / self.people)})"

    def _headline(self) -> str:
        known = named(self.qi)
        if self.uniques:
            return f"{self._of_everyone(self.uniques)} can be singled out by {known}."
        if self.below_k:
            return (
                f"Nobody is unique on {known}, but {self._of_everyone(self.below_k)} hide among "
                f"fewer than {self.threshold}."
            )
        return f"Everyone hides among at least {self.k:,} people who look the same on {known}."

    def _facts(self) -> dict[str, Any]:
        facts = {
            "People in the smallest class (k)": self.k,
            "Classes of look-alike rows": self.classes,
            "People who are unique": self.uniques,
            f"People in a class under {self.threshold}": self.below_k,
            "Highest risk, if known to be in the table": percent(self.prosecutor_risk),
            "Highest risk, in the population": percent(self.journalist_risk)
            if self._weighted
            else None,
            "Average risk": percent(self.marketer_risk),
            f"Unique in the population ({self.estimator})": self.population_uniques,
            "Fewest sensitive values in a class (l)": self.l,
            "Furthest class from the whole (t)": self.t,
            "People whose class reveals their value": self.homogeneous,
            "Unique with the unlisted columns": self.uniques_with_unlisted
            if self.unlisted
            else None,
        }
        return {name: value for name, value in facts.items() if value is not None}

    def _advice(self) -> list[str]:
        advice = []
        if self.uniques and len(self.causes) > 1:
            worst, left = self.causes.index[0], self.causes["uniques_without"].iloc[0]
            if left < self.uniques:
                advice.append(
                    f"{listed([worst])} gives most away: without it, {left:,} would be unique."
                )
        arguments = [f"{min(max(self.threshold, 2), self.people)}", f"qi={self.qi!r}"]
        arguments += [f"sensitive={self.sensitive!r}"] if self.sensitive else []
        arguments += [f"person={self.person!r}"] if self.person is not None else []
        if self.homogeneous and self._can_diversify:
            arguments.append("l=2")
        if self.below_k or "l=2" in arguments:
            advice.append(f"Make a release: `df.priv.anonymize({', '.join(arguments)})`")
        if self.uniques_with_unlisted > self.uniques:
            advice.append(f"If others may know {listed(self.unlisted)}, add that to `qi=`.")
        if not self.sensitive:
            advice.append(
                "Name what must stay secret with `sensitive=`, to see if classes leak it."
            )
        return advice

    def _summary(self) -> Summary:
        tables = {}
        if self.uniques and len(self.causes) > 1:
            headings = ["Column", "Values", "Unique on it alone", "Unique without it"]
            tables["What each column gives away"] = self.causes.reset_index().set_axis(
                headings, axis=1
            )
            tables["The smallest combinations that single people out"] = pd.DataFrame(
                {
                    "Columns": [" + ".join(map(str, c)) for c in self.combinations["columns"]],
                    "Unique": self.combinations["uniques"],
                }
            )
        exposed = bool(self.uniques or self.below_k or self.homogeneous)
        return Summary(
            "Audit", self._headline(), exposed, self._facts(), tables, self._advice(), self.notices
        )

    def _draw(self, ax: "Axes") -> None:
        names, rows = banded(self, self.threshold)
        exposed = np.arange(len(names)) < _band_starts(self.threshold).index(self.threshold)
        for chosen, colour, hatch, label in (
            (exposed, EXPOSED, "//", f"fewer than {self.threshold}"),
            (~exposed, PROTECTED, "", f"{self.threshold} or more"),
        ):
            if chosen.any():
                places = np.flatnonzero(chosen)
                bars = ax.bar(places, rows[chosen], color=colour, hatch=hatch, label=label)
                ax.bar_label(bars, [f"{n:,}" if n else "" for n in rows[chosen]], fontsize=8)
        ax.set_xticks(range(len(names)), names)
        ax.set(xlabel="People who look the same", ylabel="Rows", title="How large is the crowd?")
        ax.margins(y=0.15)
        ax.legend()


def percent(share: float) -> str:
    """A share that never rounds to all or to none unless it is.

    >>> [percent(share) for share in (0, 0.00004, 0.0312, 0.514, 0.9999, 1)]
    ['0%', 'under 0.1%', '3.1%', '51%', 'over 99%', '100%']
    """
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def named(columns: Sequence[Hashable]) -> str:
    return listed(columns) if len(columns) <= 4 else f"{len(columns)} columns"


def _band_starts(threshold: int) -> list[int]:
    return sorted({*_BAND_STARTS, threshold})


def banded(report: Audit, threshold: int) -> tuple[list[str], np.ndarray]:
    """The rows in each band of class sizes, and the bands' names."""
    starts = _band_starts(threshold)
    names = [f"{low}" if low + 1 == high else f"{low}-{high - 1}" for low, high in pairwise(starts)]
    band = np.searchsorted(starts, report.class_sizes.index, side="right") - 1
    rows = totals(band, len(starts), report.class_sizes["rows"].to_numpy())
    return [*names, f"{starts[-1]}+"], rows


def _population_sizes(
    cells: Cells, weights: np.ndarray, classes: np.ndarray, count: int
) -> np.ndarray:
    """Each class's sum of weights, in which a person counts once, at their mean weight."""
    if cells.person is None:
        return np.bincount(classes, weights, count)
    members, member_count = group([classes, cells.person])
    means = np.bincount(members, weights) / np.bincount(members, cells.rows)
    return np.bincount(classes[examples(members, member_count)], means, count)


def measure(
    cells: Cells,
    columns: Columns,
    overall: Sequence[Overall],
    rows: Rows,
    threshold: int,
    population: int | None = None,
    notices: Sequence[str] = (),
) -> Audit:
    """Audit a table of cells."""
    classes, count = cells.classes()
    sizes = crowds = cells.sizes(classes, count)
    if cells.weights is not None:
        weighted = _population_sizes(cells, cells.weights, classes, count)
        crowds = np.maximum(weighted, sizes)
        if (weighted < sizes * (1 - 1e-9)).any():
            notices = [
                *notices,
                "Some classes weigh less than their own size, which was used instead. Weights "
                "should add up to the population, not to 1 or to the sample.",
            ]
    total = int(cells.rows.sum())
    return Audit(
        k=int(sizes.min()),
        classes=count,
        uniques=cells.people((sizes == 1)[classes]),
        below_k=cells.people((sizes < threshold)[classes]),
        threshold=threshold,
        prosecutor_risk=float(1 / sizes.min()),
        journalist_risk=float(1 / crowds.min()),
        marketer_risk=float((totals(classes, count, cells.rows) / crowds).sum() / total),
        rows=total,
        people=cells.people(),
        population=population,
        qi=list(columns.qi),
        sensitive=list(columns.sensitive),
        person=columns.person,
        identifiers=list(columns.identifiers),
        unlisted=list(columns.passed),
        notices=tuple(notices),
        _cells=cells,
        _class_of_cell=classes,
        _sizes=sizes,
        _overall=overall,
        _rows=rows,
    )

"""The audit report, measured from a table of cells. Its costly parts are computed on demand."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._codes import examples, group, totals
from privnb._data._people import NOBODY
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._audit import _causes
from privnb.table._audit._crowds import draw_crowds
from privnb.table._audit._population import population_uniques
from privnb.table._audit._wording import summary_of
from privnb.table._cells import Cells
from privnb.table._columns import Columns
from privnb.table._diversity import Overall, Spread, spreads

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURES = (
    "rows people k classes uniques threshold below_k prosecutor_risk journalist_risk marketer_risk "
    "l entropy_l t homogeneous population population_uniques estimator uniques_with_unlisted "
    "uniques_by_rows"
)
BLANK_IDS = "Rows with a blank id hide nobody, and each counts as a person among the exposed."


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
    person
        The column or index level by which people were counted; None if each row is one.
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
    _keyed: bool = field(repr=False)

    _releases_by: ClassVar[str] = "anonymize"

    @cached_property
    def record_risk(self) -> pd.Series:
        """Each row's prosecutor risk, one over the people in its class, on the input's index."""
        return self._rows.by_row(1 / self._sizes[self._class_of_cell])

    def _people_by_row(self) -> np.ndarray | None:
        """A code for each row's person, though a release no longer has their key."""
        people = self._cells.person
        return None if people is None else self._rows.by_row(people).to_numpy(dtype=np.intp)

    @cached_property
    def _spreads(self) -> list[Spread]:
        return spreads(self._cells, self._class_of_cell, self.classes)

    @cached_property
    def l(self) -> int | None:  # noqa: E743
        """The fewest different sensitive values in a class. None without ``sensitive``."""
        return min((int(spread.distinct_l().min()) for spread in self._spreads), default=None)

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
        """How many people are in a class where all who have a sensitive value share one."""
        if not self._spreads:
            return None
        return self._cells.people(self._alike[self._class_of_cell])

    @property
    def _alike(self) -> np.ndarray:
        """By class: whether it has a single value of some sensitive column."""
        alike = [spread.distinct_l() == 1 for spread in self._spreads]
        return np.any([np.zeros(self.classes, dtype=bool), *alike], axis=0)

    @cached_property
    def _weighted(self) -> bool:
        return self._cells.weights is not None

    @cached_property
    def _can_diversify(self) -> bool:
        everyone = np.zeros(len(self._cells), dtype=np.intp)
        if self._cells.person is not None:
            return all(each.distinct_l()[0] > 1 for each in spreads(self._cells, everyone, 1))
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
    def uniques_by_rows(self) -> int | None:
        """How many people have a set of rows that nobody else has. None without a key."""
        if not self._keyed:
            return None
        marks = np.random.default_rng(0).integers(2**64, size=self.classes, dtype=np.uint64)
        return int((fingerprints(self._cells, marks[self._class_of_cell]) == 1).sum())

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

    def _summary(self) -> Summary:
        return summary_of(self)

    def _draw(self, ax: "Axes") -> None:
        draw_crowds(ax, self.class_sizes, self.threshold)


def fingerprints(cells: Cells, marks: np.ndarray) -> pd.Series:
    """How many people have each sum of their rows' random marks, which tells sets apart."""
    known = np.flatnonzero(cells.person != NOBODY)
    marked = pd.Series(marks[known] * cells.rows[known].astype(np.uint64))
    return marked.groupby(cells.take(known).person).sum().value_counts()


def _population_sizes(
    cells: Cells, weights: np.ndarray, classes: np.ndarray, count: int
) -> np.ndarray:
    """Each class's sum of weights, in which a person counts once, at their mean weight."""
    if cells.person is None:
        return np.bincount(classes, weights, count)
    members, member_count = group([classes, cells.person + 1])
    example = examples(members, member_count)
    means = np.bincount(members, weights) / np.bincount(members, cells.rows)
    known = cells.person[example] != NOBODY
    identified = np.bincount(classes[example], means * known, count)
    return np.where(identified > 0, identified, np.bincount(classes[example], means, count))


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
    sizes = crowds = cells.sizes(classes, count).clip(1)  # a row with no id is still someone's
    if cells.person is not None and (cells.person == NOBODY).any():
        notices = [*notices, BLANK_IDS]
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
        _keyed=cells.person is not None,
    )

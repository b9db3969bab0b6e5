"""Rebuild the records of a small area from the counts, medians and means published about it."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_positive
from privnb._reporting._charts import EXPOSED, NEUTRAL
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.dp._attacks._published import RecordUniverse
from privnb.dp._attacks._solver import BlockSolver
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Reconstruction(Report):
    """The sets of records that fit some published tables.

    ``solutions`` holds a table for each one found, and ``complete`` says that there are no
    others. ``certain`` holds the records proved to be in every solution, found or not. If
    ``timed_out``, there may be more of both.
    """

    people: int
    solutions: tuple[pd.DataFrame, ...]
    complete: bool
    certain: pd.DataFrame
    timed_out: bool

    @property
    def unique(self) -> bool | None:
        """Whether exactly one set of records fits; ``None`` if time ran out first."""
        if len(self.solutions) > 1 or self.complete:
            return len(self.solutions) == 1
        return True if len(self.certain) == self.people else None

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "people": self.people,
            "solutions": len(self.solutions),
            "complete": self.complete,
            "unique": self.unique,
            "certain": len(self.certain),
            "timed_out": self.timed_out,
        }

    def _summary(self) -> Summary:
        people = count_of(self.people, "person", "people")
        found = f"{'' if self.complete else 'at least '}{len(self.solutions):,}"
        advice = ["Read the records in `.certain` and `.solutions`."] if self.solutions else []
        notices = []
        if self.unique:
            headline = f"Only one set of records fits: the tables give away all {people}."
        elif self.solutions:
            headline = f"The tables give away the whole record of {len(self.certain)} of {people}."
            notices.append("A record that is not certain may still be known in part, or nearly.")
        elif self.complete:
            headline = "No set of records fits these tables exactly."
            notices.append(
                "They hold noise or a mistake, or `decimals`, `suppressed_at_most` or `impossible` "
                "is wrong. That does not make them safe: a near fit may still be near the truth."
            )
        else:
            headline = "Time ran out before any set of records was found."
        if self.timed_out:
            advice.append("Raise `seconds`: the search was cut short, and more may be exposed.")
        return Summary(
            "Reconstruction attack",
            headline,
            exposed=True if len(self.certain) else None,
            facts={
                "People": self.people,
                "Sets of records that fit": found,
                "Records in all of them": len(self.certain),
            },
            advice=advice,
            notices=notices,
        )

    def _draw(self, ax: "Axes") -> None:
        people = [len(self.certain), self.people - len(self.certain)]
        bars = ax.barh(["Given away whole", "Not proved"], people, color=[EXPOSED, NEUTRAL])
        ax.bar_label(bars, padding=3)
        ax.invert_yaxis()
        ax.locator_params(axis="x", integer=True)
        ax.set(xlabel="People")


def reconstruct_table(
    statistics: Iterable[Mapping[str, Any]] | pd.DataFrame,
    attributes: Mapping[Hashable, Any],
    *,
    impossible: Iterable[Mapping[Hashable, Any]] = (),
    suppressed_at_most: int = 2,
    decimals: int = 1,
    max_solutions: int = 100,
    seconds: float = 60.0,
) -> Reconstruction:
    """Find the sets of records that fit a block's published statistics exactly.

    It needs the ``reconstruct`` extra. See Garfinkel, Abowd and Martindale (2018), "Understanding
    database reconstruction attacks on public data".

    Parameters
    ----------
    statistics : dicts, each with a ``"count"``, a ``"where"`` unless it covers everyone, and any
        figures such as ``"median_age"`` and ``"mean_age"``. One must count everyone.
    attributes : by column, a list of values or a ``(low, high)`` tuple of whole numbers.
    impossible : conditions that nobody meets.
    suppressed_at_most : the most that a count of ``None``, which was suppressed, may be.
    decimals : to how many the means were rounded.
    max_solutions, seconds : how many solutions to keep, and when to stop searching.

    Returns
    -------
    A `Reconstruction`, with the ``solutions`` and the records that are ``certain``.

    Examples
    --------
    >>> published = [
    ...     {"count": 3, "median_age": 30, "mean_age": 44},
    ...     {"where": {"sex": "F"}, "count": 2, "mean_age": 24},
    ... ]
    >>> attack = reconstruct_table(published, {"age": (0, 99), "sex": ["F", "M"]})
    >>> attack.unique
    True
    >>> attack.certain
       age sex
    0   18   F
    1   30   F
    2   84   M
    """
    suppressed_at_most = check_count(suppressed_at_most, "suppressed_at_most", least=0)
    rounding = Fraction(1, 2 * 10 ** check_count(decimals, "decimals", least=0))
    max_solutions = check_count(max_solutions, "max_solutions", least=2)
    seconds = check_positive(seconds, "seconds")
    universe = RecordUniverse(attributes)
    lines = universe.statistics(statistics)
    conditions = [impossible] if isinstance(impossible, Mapping) else impossible or ()
    empty = [universe.matching(where) for where in conditions]
    people = next((line.count for line in lines if line.count and line.members.all()), None)
    if people is None:
        raise InputError('No statistic says how many people there are. Add one: {"count": 7}.')

    with Progress("Searching") as progress:
        solver = BlockSolver(
            universe.records, [*empty, *(line.members for line in lines)], people, seconds, progress
        )
        for members in empty:
            solver.limit(members, 0, 0)
        for line in lines:
            if line.count is None:
                solver.limit(line.members, 0, suppressed_at_most)
            else:
                solver.publish(line, line.count, rounding)
        blocks, complete = solver.blocks(max_solutions)
        if not blocks:
            certain, decided = np.zeros(len(universe.records), dtype=int), complete
        elif complete:
            certain, decided = np.minimum.reduce(blocks), True
        else:
            certain, decided = solver.prove_certain(blocks)

    def rows(block: np.ndarray) -> pd.DataFrame:
        return universe.records.loc[universe.records.index.repeat(block)].reset_index(drop=True)

    return Reconstruction(
        people=people,
        solutions=tuple(map(rows, blocks)),
        complete=complete,
        certain=rows(certain),
        timed_out=not decided or not (complete or len(blocks) == max_solutions),
    )

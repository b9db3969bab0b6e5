"""What every class of a release must meet, and the nearest request when none can."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb._data._codes import Domain
from privnb._data._values import value_text
from privnb._notices import counted
from privnb.errors import Infeasible, InputError
from privnb.table._cells import Cells
from privnb.table._diversity import Overall, spreads

DIVERSITIES = ("distinct", "entropy", "recursive")
ROUNDING = 1e-12  # a class exactly at the limit passes, however its floats were summed


def refuse_lookalikes(domain: Domain, l: int | None) -> None:
    """Sensitive values that a file writes alike would be one there, and break ``l``."""
    if (l or 1) == 1 or domain.values.dtype != object:
        return
    spellings = {*map(value_text, domain.values), *[""] * domain.has_missing}
    if len(spellings) < domain.size:
        raise InputError(
            f"{domain.name!r} has different values that are written alike, such as a number and "
            f"its text, or empty text and a missing value. A saved release would lack l={l}. Make "
            "them one with .astype('string').replace('', None)."
        )


@dataclass(frozen=True)
class Guarantee:
    """k people in each class and, of each sensitive column, diversity ``l`` and closeness ``t``."""

    k: int
    l: int | None = None
    diversity: str = "distinct"
    c: float | None = None
    t: float | None = None
    distance: str = "auto"

    @property
    def reads_values(self) -> bool:
        return self.l is not None or self.t is not None

    @property
    def reads_shares(self) -> bool:
        """Then a class that passes can fail once it is merged with one that fails."""
        return self.t is not None or self.diversity != "distinct"

    def __str__(self) -> str:
        parts = [f"{self.k}-anonymous"]
        if self.l is not None:
            level = self.l if self.c is None else f"({self.c:g}, {self.l})"
            parts.append(f"{self.diversity} {level}-diverse")
        if self.t is not None:
            parts.append(f"{self.t:g}-close")
        return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))

    def judge(
        self, cells: Cells, classes: np.ndarray, count: int, overall: Sequence[Overall]
    ) -> tuple[np.ndarray, np.ndarray]:
        """By class: whether it has too few people or values, and whether it fails at all."""
        too_few = cells.sizes(classes, count) < self.k
        skewed = np.zeros(count, dtype=bool)
        if self.reads_values:
            for spread, whole in zip(spreads(cells, classes, count), overall, strict=True):
                if self.l is not None:
                    too_few |= spread.distinct() < self.l
                    if self.diversity == "entropy":
                        skewed |= spread.entropy_l() < self.l * (1 - ROUNDING)
                    elif self.c is not None:
                        skewed |= spread.recursive_c(self.l) >= self.c * (1 - ROUNDING)
                if self.t is not None:
                    skewed |= spread.distance(whole) > self.t + ROUNDING
        return too_few, too_few | skewed

    def refuse_too_few(self, cells: Cells) -> None:
        """Raise if the whole table has too few people or sensitive values."""
        people = cells.people()
        if people < self.k:
            have = counted(people, "row") if cells.person is None else counted(people, *PEOPLE)
            raise Infeasible(
                f"k={self.k} needs {self.k} people in every class, but the whole table has "
                f"{have}. Use k={people} or less."
            )
        for _, domain in cells.sensitive:
            if self.l is not None and domain.size < self.l:
                fewest = min(column.domain.size for column in cells.sensitive)
                raise Infeasible(
                    f"l={self.l} needs {self.l} different values of {domain.name!r} in every "
                    f"class, but the whole table has {domain.size}. Use l={fewest}, or bound the "
                    "class's distribution with t=."
                )

    def refuse_skewed(self, cells: Cells) -> None:
        """Raise if the whole table, taken as one class, is too skewed for this kind of l."""
        if self.l is None or self.diversity == "distinct":
            return
        whole = spreads(cells, np.zeros(len(cells), dtype=np.intp), 1)
        if self.c is None:
            figures = [-spread.entropy_l()[0] for spread in whole]
            reached = -max(figures)
            met = reached >= self.l * (1 - ROUNDING)
            fix = f"its entropy l is {reached:.3f}. Use l={math.floor(reached * (1 + ROUNDING))}"
        else:
            figures = [spread.recursive_c(self.l)[0] for spread in whole]
            reached = max(figures)
            met = reached < self.c * (1 - ROUNDING)
            fix = f"c must exceed {reached:.3f}. Use c={math.floor(reached * 100 + 1.001) / 100}"
        if not met:
            name = cells.sensitive[int(np.argmax(figures))].domain.name
            raise Infeasible(
                f"{name!r} is too skewed for {self.diversity} l={self.l}: even in the whole "
                f"table {fix}, or diversity='distinct'."
            )


PEOPLE = ("person", "people")

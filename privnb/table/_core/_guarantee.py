"""What every equivalence class of a release must meet, and the nearest request when none can."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb._reporting._notices import count_of
from privnb.errors import Infeasible
from privnb.table._core._diversity import Overall, count_sensitive, views
from privnb.table._core._keys import KeyCounts

DIVERSITIES = ("distinct", "entropy", "recursive")
PEOPLE = ("person", "people")
ROUNDING = 1e-12  # a class exactly at the limit passes, however its floats were summed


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

    def __str__(self) -> str:
        parts = [f"{self.k}-anonymous"]
        if self.l is not None:
            level = self.l if self.c is None else f"({self.c:g}, {self.l})"
            parts.append(f"{self.diversity} {level}-diverse")
        if self.t is not None:
            parts.append(f"{self.t:g}-close")
        return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))

    def failures(
        self, keys: KeyCounts, classes: np.ndarray, count: int, overall: Sequence[Overall]
    ) -> tuple[np.ndarray, np.ndarray]:
        """By class: whether it has too few people or values, and whether it fails at all."""
        too_few = keys.sizes(classes, count) < self.k
        skewed = np.zeros(count, dtype=bool)
        if self.reads_values:
            for counts, whole in zip(count_sensitive(keys, classes, count), overall, strict=True):
                too_few |= counts.distinct() < (self.l or 1)
                if self.l is not None:
                    skewed |= counts.distinct_l < self.l
                    if self.diversity == "entropy":
                        skewed |= counts.entropy_l() < self.l * (1 - ROUNDING)
                    elif self.c is not None:
                        skewed |= counts.recursive_c(self.l) >= self.c * (1 - ROUNDING)
                if self.t is not None:
                    skewed |= counts.distance(whole) > self.t + ROUNDING
        return too_few, too_few | skewed

    def refuse_too_few(self, keys: KeyCounts) -> None:
        """Raise if the whole table has too few people or sensitive values."""
        people = int(keys.sizes(*keys.one_class())[0])
        if people < self.k:
            have = count_of(people, "row") if keys.person is None else count_of(people, *PEOPLE)
            raise Infeasible(
                f"k={self.k} needs {count_of(self.k, *PEOPLE)} in every class, but the whole table "
                f"has {have}. "
                + (f"Use k={people} or less." if people else "All ids are blank: use person=False.")
            )
        if not self.reads_values:
            return
        values = [int(counts.distinct()[0]) for counts in count_sensitive(keys, *keys.one_class())]
        name = views(keys)[np.argmin(values)][0].domain.name
        if not min(values):
            raise Infeasible(f"{name!r} is blank for everyone. Take it out of sensitive=.")
        if min(values) < (self.l or 1):
            raise Infeasible(
                f"l={self.l} needs {self.l} different values of {name!r} in every class, but the "
                f"whole table has {min(values)}, blanks and other spellings aside. Use "
                f"l={min(values)}, or bound the class's distribution with t=."
            )

    def refuse_skewed(self, keys: KeyCounts) -> None:
        """Raise if the whole table, taken as one class, is too skewed for this kind of l."""
        if self.l is None:
            return
        whole = count_sensitive(keys, *keys.one_class())
        names = [column.domain.name for column, _ in views(keys)]
        values = [int(counts.distinct_l[0]) for counts in whole]
        if min(values) < self.l:
            raise Infeasible(
                f"l={self.l} cannot be met: people have several values of "
                f"{names[np.argmin(values)]!r}, and even in the whole table {min(values)} of them "
                f"may cover everyone. Use l={min(values)}, or keep one row for each person."
            )
        if self.diversity == "distinct":
            return
        if self.c is None:
            figures = [-counts.entropy_l()[0] for counts in whole]
            reached = -max(figures)
            met = reached >= self.l * (1 - ROUNDING)
            fix = f"its entropy l is {reached:.3f}. Use l={math.floor(reached * (1 + ROUNDING))}"
        else:
            figures = [counts.recursive_c(self.l)[0] for counts in whole]
            reached = max(figures)
            met = reached < self.c * (1 - ROUNDING)
            fix = f"c must exceed {reached:.3f}. Use c={math.floor(reached * 100 + 1.001) / 100}"
        if not met:
            name = names[np.argmax(figures)]
            raise Infeasible(
                f"{name!r} is too skewed for {self.diversity} l={self.l}: even in the whole "
                f"table {fix}, or diversity='distinct'."
            )

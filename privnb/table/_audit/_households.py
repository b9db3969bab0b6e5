"""Households: who gives a housemate away, and which have a make-up that no other has."""

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._data._people import NOBODY, with_blanks_apart


def _number_multisets(owners: np.ndarray, items: np.ndarray) -> np.ndarray:
    """For each owner, a code that those with the same items share, by sums of random marks."""
    marks = np.random.default_rng(0).integers(2**64, size=items.max() + 1, dtype=np.uint64)
    sums = np.zeros(owners.max() + 1, dtype=np.uint64)
    np.add.at(sums, owners, marks[items])
    return np.unique(sums, return_inverse=True)[1]


class Households:
    """The members of each household, from codes for each row's household, person and class.

    Someone with no household is taken to live alone, but is not counted as a household, and so
    hides none. Someone who is in two is a member of both.
    """

    def __init__(
        self, households: np.ndarray, people: np.ndarray | None, classes: np.ndarray
    ) -> None:
        people = np.arange(len(classes)) if people is None else with_blanks_apart(people)
        stated = np.full(people.max() + 1, NOBODY)
        np.maximum.at(stated, people, households)  # an id may be on only one of a person's rows
        households = np.where(households == NOBODY, stated[people], households)
        blank = households == NOBODY
        self.has_blanks = bool(blank.any())
        self._of_row, count = group([blank, np.where(blank, people, households)])
        self._known = ~blank[group_representatives(self._of_row, count)]
        self._member_of_row, members = group([self._of_row, people])
        example = group_representatives(self._member_of_row, members)
        self._of_member, self._person_of_member = self._of_row[example], people[example]

        # A member is the set of classes that their rows are in, however many rows those are.
        distinct = group_representatives(*group([self._member_of_row, classes]))
        kinds = _number_multisets(self._member_of_row[distinct], classes[distinct])
        make_up = _number_multisets(self._of_member, kinds)
        self._alike = np.bincount(make_up, self._known)[make_up]

    def __len__(self) -> int:
        return int(self._known.sum())

    def rarer_than(self, count: int) -> tuple[int, int]:
        """The households whose make-up fewer than ``count`` have, and the people in them."""
        rare = self._known & (self._alike < count)
        members = self._person_of_member[rare[self._of_member]]
        return int(rare.sum()), int(np.count_nonzero(np.bincount(members)))

    def risk(self, by_row: np.ndarray) -> np.ndarray:
        """For each row, the chance that some member is found, each by their riskiest row."""
        by_member = np.zeros(len(self._of_member))
        np.maximum.at(by_member, self._member_of_row, by_row)
        with np.errstate(divide="ignore"):  # a risk of 1
            log_safe = np.bincount(self._of_member, np.log1p(-by_member))
        return np.asarray(-np.expm1(log_safe)[self._of_row])

"""A second look at each table, for columns that another column decides."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from privnb._data._codes import group, group_representatives
from privnb._data._column_names import words
from privnb.study._structure._behaviour import holders_of, is_surely_fixed, sample_people
from privnb.study._structure._columns import Column
from privnb.study._structure._names import AGES, stem
from privnb.study._structure._roles._traits import FIXED
from privnb.study._structure._schema import Guess, Place

ANOTHER_PERSON: Guess = "key", "another person"
_ALWAYS = 0.97  # kappa


class TableSample:
    """All the rows of some of a table's people, with each column's role as first guessed."""

    def __init__(
        self, columns: Sequence[Column], people: np.ndarray, guesses: dict[Place, Guess]
    ) -> None:
        rows = sample_people(people, len(people))
        rows = rows[people[rows] >= 0]
        self.people = people[rows]
        self.guesses = {
            Column(*column.place, column.cells.take(rows)): guesses[column.place]
            for column in columns
        }

    def having(self, *roles: str) -> list[Column]:
        return [column for column, (role, _) in self.guesses.items() if role in roles]

    def decides(self, cause: Column, effect: Column, least: float = _ALWAYS) -> bool:
        """Whether different people who agree on the one agree on the other."""
        rows = group_representatives(*group([cause.codes + 1, self.people]))
        return is_surely_fixed(effect.codes[rows], cause.codes[rows], least)


def _of_other_people(sample: TableSample) -> Iterator[tuple[Column, Guess]]:
    """A callee's town beside the callee's token would undo the callee's class."""
    own = {
        w for c, guess in sample.guesses.items() if guess[1] == "the person" for w in stem(c.name)
    }
    for other in (column for column, guess in sample.guesses.items() if guess == ANOTHER_PERSON):
        theirs = set(stem(other.name)) - own
        for column in sample.having("trait", "date", "code", "measure"):
            role, spelt = sample.guesses[column][0], set(words(column.name))
            if spelt & theirs and not spelt & {"is", "has"}:
                describes = role == "trait" or sample.decides(other, column, FIXED)
            else:  # colleagues share a department as well as a manager, and guests a day
                is_own = role == "date" or (role == "trait" and not _drifts(sample, column))
                describes = not is_own and sample.decides(other, column, FIXED)
            if describes:
                yield column, ("identifier", f"describes the person in {other.name!r}")


def _drifts(sample: TableSample, column: Column) -> bool:
    values = holders_of(sample.people, column.codes)
    return len(values) > 0 and bool((values > 1).mean() > 0.2)


def _is_a_schedule(sample: TableSample, column: Column) -> bool:
    """Whether nearly everyone goes through each of its values, as through a study's waves."""
    holders = holders_of(column.codes, sample.people)
    return len(holders) > 1 and bool(holders.min() >= 0.75 * len(np.unique(sample.people)))


def _of_traits(sample: TableSample) -> Iterator[tuple[Column, Guess]]:
    """An age's square, or its band, gives the age back."""
    for trait in (each for each in sample.having("trait") if _drifts(sample, each)):
        for column in sample.having("code", "measure"):
            if sample.decides(trait, column) and not _is_a_schedule(sample, column):
                yield column, ("trait", f"follows from {trait.name!r}")


def _of_shared_things(sample: TableSample) -> Iterator[tuple[Column, Guess]]:
    """A film's true date is public, so to move it would show the person's offset."""
    dates = sample.having("date")
    whole = [column for column in dates if column.cells.dtype.kind == "M"]
    for thing in sample.having("key", "code") if whole and len(dates) > 1 else ():
        theirs = [column for column in dates if sample.decides(thing, column)]
        events = next((column for column in whole if column not in theirs), None)
        for column in theirs if events is not None else ():
            if column in whole:
                yield column, ("identifier", f"the date of {thing.name!r} would undo the shift")
            elif events is not None and _are_other_years(column.cells, events.cells):
                yield column, ("code", f"the year of {thing.name!r}, and not of the event")


def _are_other_years(years: pd.Series, dates: pd.Series) -> bool:
    if years.dtype.kind not in "iuf" or not years.dropna().between(1000, 2200).all():
        return False
    return bool(((years.astype(float) - dates.dt.year.astype(float)).abs() > 1).mean() > 0.3)


def _scheduled_ages(sample: TableSample) -> Iterator[tuple[Column, Guess]]:
    """If everyone is seen at 8, 10 and 12, the age is the study's clock and tells nobody apart."""
    for column in sample.having("trait"):
        if column.name in AGES and _is_a_schedule(sample, column):
            yield column, ("code", "the ages at which most people were seen")


def revise_roles(sample: TableSample, study_has_dates: bool) -> dict[Place, Guess]:
    """The roles that change. A later rule sees what an earlier one changed."""
    rules = [_of_other_people, _of_shared_things, _of_traits]
    if not study_has_dates:  # with a date, an age gives the birth
        rules.insert(1, _scheduled_ages)
    revised: dict[Column, Guess] = {}
    for rule in rules:
        revised |= dict(rule(sample))
        sample.guesses |= revised
    return {column.place: guess for column, guess in revised.items()}

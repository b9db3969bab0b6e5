"""Perturbation: noise on every cell, which is differential privacy in the local model."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_columns, check_frame, check_positive
from privnb._data._codes import column_of
from privnb._data._column_names import reads_as_identifier
from privnb._data._keyless import without_key
from privnb._data._people import person_column
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._provenance import note_derived
from privnb._reporting._release import unwrap_with_person
from privnb.dp._core import (
    Budget,
    CategoryRandomizer,
    NumberRandomizer,
    PrivacyUnit,
    bound_contributions,
    charge,
    check_budget,
    divide_eps,
    uniform,
)
from privnb.errors import InputError
from privnb.table._core._frames import build_release
from privnb.table._masking._releasing import by_column

_Randomizers = dict[Hashable, NumberRandomizer | CategoryRandomizer]


def perturb(
    df: Any,
    eps: float,
    bounds: Mapping[Hashable, tuple[float, float]] | None = None,
    *,
    categories: Mapping[Hashable, Sequence[Any]] | None = None,
    keep: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    budget: Budget | None = None,
) -> pd.DataFrame:
    """Add noise to every cell, so that each person's values are eps-differentially private.

    Whatever a person's values are, any result is at most ``e^eps`` times likelier than with any
    other values. That hides values, not the number of rows or who has one, and costs far more
    accuracy than `laplace`. The noise is exact, comes from the operating system and cannot be
    seeded; it has had no outside review. See Kasiviswanathan and others (2011), "What can we learn
    privately?"

    Parameters
    ----------
    df : a DataFrame or a `Release`.
    eps : the cost of the call, divided equally among the columns and a person's rows.
    bounds : by column of numbers, a public ``(low, high)``. Values are clipped to it and get
        Laplace noise. A missing value counts as the middle, since a blank would tell something.
    categories : by column, the public list of its values, with None if one may be missing. A value
        outside the list becomes a random one, since an error would give it away.
    keep : columns to release as they are. They are not protected, nor is what they imply.
    person : as in `laplace`. It is dropped unless it is in ``keep``.
    max_rows : keep at most this many random rows of each person. By default all are kept, and eps
        is divided by the most that anyone has, a number that the noise then shows.
    budget : the `privnb.Budget` to charge. Every call costs eps again.

    Returns
    -------
    A shuffled DataFrame of the columns that you name; a warning lists the rest. Its ``.person`` is
    the column that was used, or None.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [40] * 100_000})
    >>> noisy = staff.priv.perturb(2, bounds={"age": (20, 70)})["age"]
    >>> bool(39 < noisy.mean() < 41), bool(noisy.std() > 30)
    (True, True)
    """
    df = unwrap_with_person(df, person)
    check_frame(df, empty=True)
    eps = check_positive(eps, "eps")
    randomizers = _check_randomizers(df, bounds, categories)
    keep = check_columns(df, keep, "keep")
    unit = PrivacyUnit.choose(df, person)
    person = unit.person
    if unit.guessed and person in randomizers:  # the noise and the rows kept would depend on it
        raise InputError(
            f"{person!r} is named like a person's key, so it cannot be perturbed. Name the real "
            "key with person=, or pass person=False if each row is a person."
        )
    if both := [
        name for name in randomizers if name in keep or (person is not None and name == person)
    ]:
        raise InputError(
            f"{list_names(both)} cannot be both perturbed and keep or person. Choose one."
        )
    max_rows = unit.check_limit(max_rows, "max_rows")
    budget = check_budget(budget)

    # Who has how many rows is public here, so this may come before the charge.
    rows, most = _limit_rows(df, unit, max_rows)
    share = divide_eps(eps, len(randomizers) * most)
    charge(budget, f"perturb {list_names(randomizers)}", eps)
    table = df.iloc[rows]
    noisy = {
        name: each.randomize(column_of(table, name), share) for name, each in randomizers.items()
    }

    notices = unit.notices()
    if dropped := [name for name in df.columns if name not in {*noisy, *keep}]:
        notices.append(
            f"Dropped {list_names(dropped)}. To release a column, give it `bounds=` or "
            "`categories=`."
        )
    if keep:
        notices.append(f"Released with no noise, and not protected: {list_names(keep, len(keep))}.")
    # By name alone, since whether its values repeat is private.
    owners = [name for name in df.columns if name not in noisy and reads_as_identifier(name)]
    if person is None and owners and not unit.declined:
        notices.append(f"eps covers one row. If people have several, pass `person={owners[0]!r}`.")
    if most > 1:
        notices.append(f"eps was divided among {count_of(most, 'row')} a person; see `max_rows=`.")
    warn(*notices)
    order = np.argsort(uniform(2**63, len(rows)))
    shuffled = {name: column.iloc[order] for name, column in noisy.items()}
    released = build_release(table, order, [*noisy, *keep], shuffled)
    if most > 1:
        people, _ = unit.owners(person_column(table, person))
        released = without_key(released, person, people[order])
    cost = {"eps": float(eps), "delta": 0.0, "person": person, "budget": budget}
    return note_derived(unit.attach_to(released), "perturb", df, noisy, **cost)


def _check_randomizers(df: pd.DataFrame, bounds: Any, categories: Any) -> _Randomizers:
    """Choose each column's mechanism from names, types and arguments alone, never from a cell."""
    randomizers: _Randomizers = {}
    for given, ends in by_column(bounds, "bounds", "{'age': (0, 100)}").items():
        name = check_column(df, given, "bounds")
        randomizers[name] = NumberRandomizer(name, column_of(df, name).dtype, ends)
    for given, values in by_column(categories, "categories", "{'sex': ['F', 'M']}").items():
        name = check_column(df, given, "categories")
        if name in randomizers:
            raise InputError(f"{name!r} cannot be in both bounds and categories. Choose one.")
        randomizers[name] = CategoryRandomizer(name, values)
    if not randomizers:
        raise InputError(
            "perturb needs the public range or list of each column to release, as in "
            "bounds={'age': (0, 100)}, categories={'sex': ['F', 'M']}. Take them from what you "
            "know: read from the data, they would give its extremes away."
        )
    return randomizers


def _limit_rows(
    df: pd.DataFrame, unit: PrivacyUnit, max_rows: int | None
) -> tuple[np.ndarray, int]:
    """Return the rows to release, and the most that one person may have among them."""
    if unit.person is None:
        return np.arange(len(df)), 1
    people, _ = unit.owners(person_column(df, unit.person))
    if max_rows is None:
        return np.arange(len(df)), int(np.bincount(people).max(initial=1))
    return bound_contributions(people, max_rows=max_rows), max_rows

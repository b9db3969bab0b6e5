"""Perturbation: noise on every cell, which is differential privacy in the local model."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_columns, check_frame, check_positive
from privnb._data._codes import column_of
from privnb._data._column_names import reads_as_identifier
from privnb._data._people import person_column
from privnb._reporting._notices import counted, listed, warn
from privnb.dp._core._accounting import float_below
from privnb.dp._core._budget import Budget, charge, check_budget
from privnb.dp._core._cells import floats_of, is_number
from privnb.dp._core._contributions import bound_contributions
from privnb.dp._core._lookup import category_index, positions_in
from privnb.dp._core._noise import LARGEST_SCALE, discrete_laplace, exact, uniform
from privnb.dp._core._person import check_limit, choose_person, guess_notice, owners_of, with_person
from privnb.dp._local import randomized_codes
from privnb.dp._queries._bounds import Bounds, check_bounds
from privnb.errors import InputError
from privnb.table._masking._releasing import by_column, released

_STEPS = 2**24  # of the grid between the bounds


@dataclass(frozen=True)
class _Numbers:
    bounds: Bounds

    def perturbed(self, column: pd.Series, eps: Fraction) -> pd.Series:
        low, high = self.bounds
        shares = (np.clip(floats_of(column), low, high) - low) / (high - low)
        # Clipped again as integers, so that the sensitivity rests on no float.
        steps = np.rint(np.nan_to_num(shares, nan=0.5) * _STEPS).astype(np.int64).clip(0, _STEPS)
        noisy = steps + discrete_laplace(_STEPS / eps, len(steps))
        return pd.Series(low + noisy * ((high - low) / _STEPS))


@dataclass(frozen=True, eq=False)
class _Categories:
    categories: pd.Index

    def perturbed(self, column: pd.Series, eps: Fraction) -> pd.Series:
        count = len(self.categories)
        codes = positions_in(self.categories, column)
        codes = np.where(codes < 0, uniform(count, len(codes)), codes)
        # Spelt as in the public list: a truthful 1.0 among random 1s would stand out.
        return pd.Series(self.categories.take(randomized_codes(codes, count, float_below(eps))))


def perturb(
    df: pd.DataFrame,
    eps: float,
    bounds: Mapping[Hashable, Bounds] | None = None,
    *,
    categories: Mapping[Hashable, Sequence[Any]] | None = None,
    keep: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    budget: Budget | None = None,
) -> pd.DataFrame:
    """Add noise to every cell, so that each person's values are eps-differentially private.

    Whatever a person's values are, any result is at most ``e^eps`` times likelier than with any
    other values. ``eps`` is divided equally among the columns and a person's rows. That hides
    values, not the number of rows or who has one, and costs far more accuracy than `laplace`.
    Only the columns that you name are released, and a warning lists the rest. The noise is exact,
    comes from the operating system and cannot be seeded; it has had no outside review. See
    Kasiviswanathan and others (2011), "What can we learn privately?"

    Parameters
    ----------
    bounds : by column of numbers, a public ``(low, high)``. Values are clipped to it and get
        Laplace noise. The result is not clipped again, so that means stay unbiased. A missing
        value counts as the middle, since a blank would itself tell something.
    categories : by column, the public list of its values, with None if one may be missing. Of m,
        the true one is kept with chance ``e^eps / (e^eps + m - 1)``, at the column's share of
        eps. A value outside the list becomes a random one, since an error would give it away.
    keep : columns to release as they are. They are not protected, nor is what they imply.
    person : the column or index level that says whose row it is, or False if each row is a person.
        By default, one named like a person's key. It is dropped unless it is in ``keep``.
    max_rows : keep at most this many random rows of each person. By default all are kept, and eps
        is divided by the most that anyone has, a number that the noise then shows.
    budget : the `privnb.Budget` to charge. Every call costs eps again.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [40] * 100_000})
    >>> noisy = staff.priv.perturb(2, bounds={"age": (20, 70)})["age"]
    >>> bool(39 < noisy.mean() < 41), bool(noisy.std() > 30)
    (True, True)
    """
    check_frame(df, empty=True)
    eps = check_positive(eps, "eps")
    mechanisms = _mechanisms(df, bounds, categories)
    keep = check_columns(df, keep, "keep")
    declined, (person, guessed) = person is False, choose_person(df, person)
    if guessed and person in mechanisms:  # or the noise, and the rows kept, would depend on it
        raise InputError(
            f"{person!r} is named like a person's key, so it cannot be perturbed. Name the real "
            "key with person=, or pass person=False if each row is a person."
        )
    if both := [
        name for name in mechanisms if name in keep or (person is not None and name == person)
    ]:
        raise InputError(f"{listed(both)} cannot be both perturbed and keep or person. Choose one.")
    max_rows = check_limit(max_rows, "max_rows", person)
    budget = check_budget(budget)

    # Who has how many rows is public here, so this may come before the charge.
    rows, most = _rows_by_person(df, person, guessed, max_rows)
    share = exact(eps) / (len(mechanisms) * most)
    if _STEPS / share > LARGEST_SCALE:
        raise InputError("Each cell's share of eps is so small that only noise is left. Raise eps.")
    charge(budget, f"perturb {listed(mechanisms)}", eps)
    table = df.iloc[rows]
    noisy = {
        name: each.perturbed(column_of(table, name), share) for name, each in mechanisms.items()
    }

    notices = [guess_notice(person)] if guessed else []
    if dropped := [name for name in df.columns if name not in {*noisy, *keep}]:
        notices.append(
            f"Dropped {listed(dropped)}. To release a column, give it `bounds=` or `categories=`."
        )
    if keep:
        notices.append(f"Released with no noise, and not protected: {listed(keep, len(keep))}.")
    # By name alone, since whether its values repeat is private.
    owners = [name for name in df.columns if name not in noisy and reads_as_identifier(name)]
    if person is None and owners and not declined:
        notices.append(f"eps covers one row. If people have several, pass `person={owners[0]!r}`.")
    if most > 1:
        notices.append(f"eps was divided among {counted(most, 'row')} a person; see `max_rows=`.")
    warn(*notices)
    order = np.argsort(uniform(2**63, len(rows)))
    return with_person(released(table, order, noisy, [*noisy, *keep]), person)


def _mechanisms(
    df: pd.DataFrame, bounds: Any, categories: Any
) -> dict[Hashable, _Numbers | _Categories]:
    """Judged from names, types and arguments alone: an error must not depend on a cell."""
    mechanisms: dict[Hashable, _Numbers | _Categories] = {}
    for given, ends in by_column(bounds, "bounds", "{'age': (0, 100)}").items():
        name = check_column(df, given, "bounds")
        if not is_number(column_of(df, name).dtype):
            raise InputError(
                f"bounds needs a column of numbers, which {name!r} is not. Convert it with "
                "pd.to_numeric (a date to its year, say), or list its values in categories=."
            )
        mechanisms[name] = _Numbers(check_bounds(ends, f"bounds[{name!r}]"))
    for given, values in by_column(categories, "categories", "{'sex': ['F', 'M']}").items():
        name = check_column(df, given, "categories")
        if name in mechanisms:
            raise InputError(f"{name!r} cannot be in both bounds and categories. Choose one.")
        index = category_index(values, f"categories[{name!r}]")
        if len(index) < 2:
            raise InputError(f"categories[{name!r}] must list two or more possible values.")
        mechanisms[name] = _Categories(index)
    if not mechanisms:
        raise InputError(
            "perturb needs the public range or list of each column to release, as in "
            "bounds={'age': (0, 100)}, categories={'sex': ['F', 'M']}. Take them from what you "
            "know: read from the data, they would give its extremes away."
        )
    return mechanisms


def _rows_by_person(
    df: pd.DataFrame, person: Hashable | None, guessed: bool, max_rows: int | None
) -> tuple[np.ndarray, int]:
    """The rows to release, and the most that one person may have among them."""
    if person is None:
        return np.arange(len(df)), 1
    people, _ = owners_of(person_column(df, person), guessed)
    if max_rows is None:
        return np.arange(len(df)), int(np.bincount(people).max(initial=1))
    return bound_contributions(people, max_rows=max_rows)[0], max_rows

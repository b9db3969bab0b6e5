"""Local randomizers: each value gets noise of its own, so that it is eps-private by itself."""

import math
from collections.abc import Hashable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._accounting import float_below
from privnb.dp._core._bounds import check_bounds
from privnb.dp._core._noise import LARGEST_SCALE, bernoulli, discrete_laplace, exact, uniform
from privnb.dp._core._tokens import category_index, floats_of, is_number, positions_in
from privnb.errors import InputError

SIDES = 2**56  # every chance is a whole number of these
_STEPS = 2**24  # of the grid between the bounds


def truthful_sides(eps: float, options: int) -> int:
    """The chance of answering truthfully and not at random, rounded towards more noise.

    With chance ``r``, an answer is ``1 + r options / (1 - r)`` times likelier from its own value
    than from another.
    """
    gain = Fraction(math.expm1(min(eps, 100) * (1 - 2**-48)))  # shaved for the floats' rounding
    return math.floor(SIDES * gain / (gain + options))


def biased_coins(sides: int, size: int) -> np.ndarray:
    """Coins of chance ``sides / SIDES``. The first random byte settles all but 1 in 256."""
    top, rest = divmod(sides, SIDES // 256)
    first = uniform(256, size)
    heads, tied = first < top, np.flatnonzero(first == top)
    heads[tied] = bernoulli(rest, SIDES // 256, tied.size)
    return heads


def randomize_codes(codes: np.ndarray, options: int, eps: float) -> np.ndarray:
    """Generalised randomised response on codes from 0 to ``options - 1``."""
    truthful = biased_coins(truthful_sides(eps, options), len(codes))
    return np.where(truthful, codes, uniform(options, len(codes)))


def response_rates(eps: float, options: int) -> tuple[float, float]:
    """How often ``randomize_codes`` gives the true code, and how often any one other."""
    truthful = Fraction(truthful_sides(eps, options), SIDES)
    other = (1 - truthful) / options
    return float(truthful + other), float(other)


def divide_eps(eps: float, values: int) -> Fraction:
    """Return the eps of each of a person's ``values``, or refuse one that leaves only noise."""
    share = exact(eps) / values
    if _STEPS / share > LARGEST_SCALE:
        raise InputError("Each cell's share of eps is so small that only noise is left. Raise eps.")
    return share


class NumberRandomizer:
    """The Laplace mechanism on each value of the column ``name``, clipped to public ``bounds``."""

    def __init__(self, name: Hashable, dtype: Any, bounds: Any) -> None:
        if not is_number(dtype):
            raise InputError(
                f"bounds needs a column of numbers, which {name!r} is not. Convert it with "
                "pd.to_numeric (a date to its year, say), or list its values in categories=."
            )
        self._bounds = check_bounds(bounds, f"bounds[{name!r}]")

    def randomize(self, column: pd.Series, eps: Fraction) -> pd.Series:
        low, high = self._bounds
        shares = (np.clip(floats_of(column), low, high) - low) / (high - low)
        # Clipped again as integers, so that the sensitivity rests on no float.
        steps = np.rint(np.nan_to_num(shares, nan=0.5) * _STEPS).astype(np.int64).clip(0, _STEPS)
        noisy = steps + discrete_laplace(_STEPS / eps, len(steps))
        return pd.Series(low + noisy * ((high - low) / _STEPS))


class CategoryRandomizer:
    """Randomised response on each value of the column ``name``, among public ``categories``."""

    def __init__(self, name: Hashable, categories: Any) -> None:
        self._categories = category_index(categories, f"categories[{name!r}]")
        if len(self._categories) < 2:
            raise InputError(f"categories[{name!r}] must list two or more possible values.")

    def randomize(self, column: pd.Series, eps: Fraction) -> pd.Series:
        count = len(self._categories)
        codes = positions_in(self._categories, column)
        codes = np.where(codes < 0, uniform(count, len(codes)), codes)
        # Spelt as in the public list: a truthful 1.0 among random 1s would stand out.
        return pd.Series(self._categories.take(randomize_codes(codes, count, float_below(eps))))

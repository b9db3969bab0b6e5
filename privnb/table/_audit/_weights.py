"""What sampling weights say about each class: its size in the population, and so its risk."""

from typing import NamedTuple

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._data._people import NOBODY
from privnb.table._core._keys import KeyCounts

_SERIES_BELOW, _SERIES_TERMS = 0.01, 9
_LEEWAY = 1.05  # a population is often given roughly


class Weighting(NamedTuple):
    """Each class's size in the population, and the ``total`` of people there.

    The total is None if the weights are normalised, and nothing says what they should add up to.
    """

    sizes: np.ndarray
    total: float | None
    rescaled: bool = False


def individual_risk(sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The expected 1 / (size in the population) of classes with these sizes and sums of weights.

    See Benedetti and Franconi (1998), "Statistical and technological solutions for controlled data
    dissemination". From three people on, this is sdcMicro's approximation. No class is smaller in
    the population than in the sample, whatever it weighs.

    >>> individual_risk(np.array([1, 2, 3, 4]), np.array([100, 200, 300, 0.5])).round(4)
    array([0.0465, 0.0096, 0.005 , 0.25  ])
    """
    unseen = (weights / sizes - 1).clip(0)  # for each person in the sample: (1 - p) / p
    # Near a census, the closed forms divide one rounding error by another.
    near, far = unseen.clip(max=_SERIES_BELOW), unseen.clip(_SERIES_BELOW)
    series = np.polyval(1 / np.arange(_SERIES_TERMS + 1, 1, -1), -near)
    alone = np.where(unseen < _SERIES_BELOW, 1 - near * series, np.log1p(far) / far)
    paired = np.where(unseen < _SERIES_BELOW, series, (1 - alone) / far)
    return np.select([sizes == 1, sizes == 2], [alone, paired], 1 / (sizes + (sizes - 1) * unseen))


def _sums(keys: KeyCounts, weights: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Each class's sum of weights, in which a person counts once, at their mean weight."""
    if keys.person is None:
        return np.bincount(classes, weights, count)
    members, member_count = group([classes, keys.person + 1])
    example = group_representatives(members, member_count)
    means = np.bincount(members, weights) / np.bincount(members, keys.rows)
    known = keys.person[example] != NOBODY
    identified = np.bincount(classes[example], means * known, count)
    return np.where(identified > 0, identified, np.bincount(classes[example], means, count))


def _are_normalised(weights: np.ndarray, rows: np.ndarray) -> bool:
    """Whether they add up to the sample or less, or are part of a file whose weights do."""
    mean = weights.sum() / rows.sum()
    return bool(mean <= 1 or (mean < 2 and (weights < rows).any()))


def weigh_classes(
    keys: KeyCounts, classes: np.ndarray, count: int, population: int | None
) -> Weighting | None:
    """Scale the weights to the ``population`` if they are normalised, or add up to more."""
    if keys.weights is None:
        return None
    sums = _sums(keys, keys.weights, classes, count)
    total = float(_sums(keys, keys.weights, *keys.one_class())[0])
    normalised = _are_normalised(keys.weights, keys.rows)
    if population is not None and (normalised or total > _LEEWAY * population):
        return Weighting(sums / total * population, population, rescaled=True)
    if normalised:
        return Weighting(keys.sizes(classes, count), None)
    return Weighting(sums, total)

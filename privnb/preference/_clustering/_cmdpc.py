"""Clustering by density peaks: CMDPC, and the decision graph that it starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from privnb._checks import check_count
from privnb._reporting._charts import EXPOSED, NEUTRAL, Chart
from privnb._reporting._notices import count_of
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.preference._checks import in_memory
from privnb.preference._clustering._merging import merge_groups
from privnb.preference._clustering._peaks import Peaks, distinct_points, find_peaks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 200_000
_LARGEST_RAW = 1e150


def _check_finite(values: Any, name: str) -> np.ndarray:
    values = in_memory(values, "Clustering")
    try:
        array = np.asarray(values)
        array = array.astype(float) if array.dtype.kind in "biufO" else np.array(np.nan)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if not np.isfinite(array).all():
        raise InputError(
            f"{name} must hold only finite numbers, in rows of equal length. "
            "Drop or fill the missing values, and leave out text and dates."
        )
    return array


def _check_points(points: Any, weights: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = _check_finite(points, "points")
    if points.ndim not in (1, 2) or not points.size:
        raise InputError("points needs at least one row and one column. Pass one row per point.")
    weights = np.ones(len(points)) if weights is None else _check_finite(weights, "weights")
    if weights.shape != (len(points),) or (weights <= 0).any():
        raise InputError(
            f"weights must be {count_of(len(points), 'number')} above 0, one for each point. "
            "Leave out the points that should not count."
        )
    distinct, mass, places = distinct_points(points.reshape(len(points), -1), weights)
    if len(distinct) > _MOST_POINTS:
        raise InputError(
            f"points has {len(distinct):,} distinct rows, and the limit is {_MOST_POINTS:,}, as "
            "time grows with their square. Round the values, or cluster a sample."
        )
    return distinct, mass, places


def _check_clusters(clusters: Any, distinct: int) -> int:
    clusters = check_count(clusters, "clusters")
    if clusters > distinct:
        raise InputError(
            f"clusters={clusters} is more than the {count_of(distinct, 'distinct point')}. "
            f"Use clusters={distinct} or fewer."
        )
    return clusters


def cmdpc(points: Any, clusters: int | None = None, *, weights: Any = None) -> np.ndarray:
    """Cluster by density peaks with cluster merging.

    Columns are scaled to [0, 1] and weighted by their coefficient of variation. Every peak of
    density starts a group, and the groups that touch most are merged. Curved and nested shapes
    come out whole; on overlapping blobs or many columns a Gaussian mixture often does better. No
    point is set aside as noise. The result ignores row order and uses no randomness. Time is
    quadratic in distinct points, of which there may be 200,000, and memory is linear.

    The scaling, the choice of centres and the rules for merging are our reconstruction.

    Parameters
    ----------
    points
        An array or DataFrame of finite numbers, one row per point.
    clusters
        How many to find. Left out, it is a guess that tends to cut up long, thin shapes.
    weights
        How many times each row counts.

    Returns
    -------
    ndarray
        Each point's cluster, numbered from 0 in the order of the clusters' densest points.

    Examples
    --------
    >>> cmdpc([[0], [1], [1], [3], [8], [10], [10], [10]], clusters=2)
    array([1, 1, 1, 1, 0, 0, 0, 0])

    References
    ----------
    Lu, Li, Zhang, Lv and Deng (2022), which names the method CMDPC.
    Rodriguez and Laio (2014), "Clustering by fast search and find of density peaks".
    """
    distinct, mass, places = _check_points(points, weights)
    if clusters is not None:
        clusters = _check_clusters(clusters, len(distinct))
    return merge_groups(find_peaks(distinct, mass, places, scale=True), clusters)


@dataclass(frozen=True, eq=False)
class DecisionGraph(Report):
    """For each point, its ``density`` and the distance ``delta`` to the nearest denser point.

    ``delta`` is infinite for the densest point. ``cutoff`` is the width of the density's kernel.
    """

    cutoff: float
    density: np.ndarray = field(repr=False)
    delta: np.ndarray = field(repr=False)
    _peaks: Peaks = field(repr=False)

    def labels(self, clusters: int) -> np.ndarray:
        """Plain density peaks: the top points by density times delta lead, and nothing merges."""
        centres = self._peaks.ranking()[: _check_clusters(clusters, len(self._peaks.points))]
        return self._peaks.groups(centres)[self._peaks.places]

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "points": len(self.density),
            "distinct_points": len(self._peaks.points),
            "peaks": self._peaks.is_peak.sum(),
            "cutoff": self.cutoff,
        }

    def _summary(self) -> Summary:
        return Summary(
            title="Decision graph",
            headline=f"{count_of(int(self._peaks.is_peak.sum()), 'peak')} of density among "
            f"{count_of(len(self.density), 'point')}.",
            facts={"Distinct points": len(self._peaks.points), "Cut-off": self.cutoff},
        )

    def _charts(self) -> list[Chart]:
        return [Chart(self._draw, alt="Distance to a denser point, against density", raster=True)]

    def _draw(self, ax: "Axes") -> None:
        density, peak = self._peaks.density, self._peaks.is_peak
        delta = np.minimum(self._peaks.delta, 1.1 * self._peaks.delta[1:].max(initial=self.cutoff))
        ax.scatter(density[~peak], delta[~peak], s=6, color=NEUTRAL, label="other points")
        ax.scatter(density[peak], delta[peak], s=24, color=EXPOSED, marker="^", label="peaks")
        ax.set(title="Centres stand out at the top right", xlabel="density")
        ax.set_ylabel("distance to a denser point")
        ax.legend()


def decision_graph(points: Any, *, weights: Any = None, scale: bool = True) -> DecisionGraph:
    """Measure each point's density, and its distance to the nearest denser point.

    Parameters
    ----------
    points, weights
        As for ``cmdpc``.
    scale
        Use the distances of ``cmdpc``. Otherwise they are Euclidean on the raw columns, and
        ``.labels(k)`` is the method of Rodriguez and Laio (2014), "Clustering by fast search and
        find of density peaks", without its halo of noise.

    Returns
    -------
    DecisionGraph
        The two measures. A cluster's centre is high on both.

    Examples
    --------
    >>> graph = decision_graph([0, 1, 1, 3, 8, 10, 10, 10], scale=False)
    >>> graph.delta
    array([ 1.,  9.,  9.,  2.,  2., inf, inf, inf])
    >>> graph.labels(2)
    array([1, 1, 1, 1, 0, 0, 0, 0])
    """
    distinct, mass, places = _check_points(points, weights)
    if not scale and np.abs(distinct).max() > _LARGEST_RAW:
        raise InputError("points holds numbers too large to square. Use scale=True.")
    peaks = find_peaks(distinct, mass, places, scale=scale)
    return DecisionGraph(
        peaks.cutoff, peaks.density[peaks.places], peaks.delta[peaks.places], peaks
    )

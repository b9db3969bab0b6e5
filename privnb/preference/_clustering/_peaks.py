"""Density peaks (Rodriguez and Laio 2014) in memory that is linear in the points."""

import itertools
from dataclasses import dataclass

import numpy as np

from privnb._reporting._progress import Progress

_CUTOFF_SHARE = 0.02
_CUTOFF_POINTS = 2000
_NEIGHBOURS = 10
_FAINTEST = 50.0
_TILE = 256  # a tile of distances stays in the processor's cache


@dataclass(frozen=True)
class Peaks:
    """Distinct points from the densest down, so that "denser" means "earlier".

    ``places`` gives each input row's position. A point's ``parent`` is its nearest denser point,
    ``delta`` away. ``closeness`` is the kernel's value between a point and its ``neighbours``.
    """

    places: np.ndarray
    points: np.ndarray
    mass: np.ndarray
    cutoff: float
    density: np.ndarray
    parent: np.ndarray
    delta: np.ndarray
    neighbours: np.ndarray
    closeness: np.ndarray

    @property
    def is_peak(self) -> np.ndarray:
        return self.delta > self.cutoff

    def ranking(self) -> np.ndarray:
        """Order the points by their claim to be a centre."""
        return np.argsort(-self.density * self.delta, kind="stable")

    def groups(self, centres: np.ndarray) -> np.ndarray:
        """Let every point follow its parents to a centre. Groups are numbered by density."""
        from scipy.sparse import csgraph, csr_matrix

        parent, count = self.parent.copy(), len(self.parent)
        parent[centres] = centres
        forest = csr_matrix((np.ones(count), parent, np.arange(count + 1)), shape=(count, count))
        return np.asarray(csgraph.connected_components(forest, directed=False)[1], np.int64)


def distinct_points(
    points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct rows in sorted order, their shares of weight, and each row's place."""
    order = np.lexsort([weights, *points.T[::-1]])  # so that even the sums ignore the row order
    rows = points[order]
    fresh = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    places = np.empty(len(points), np.int64)
    places[order] = fresh.cumsum() - 1
    mass = np.add.reduceat(np.ldexp(weights[order], -np.frexp(weights.max())[1]), *fresh.nonzero())
    return rows[fresh], np.maximum(mass / mass.sum(), 1e-100), places


def _weight_by_variation(points: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Scale columns to [0, 1], then stretch each by its coefficient of variation."""
    shifted = points / 2 - points.min(axis=0) / 2  # halved, so that no range overflows
    spans = shifted.max(axis=0)
    if not spans.any():
        return shifted
    scaled = shifted[:, spans > 0] / spans[spans > 0]
    mean = (scaled * mass[:, None]).sum(axis=0)
    variation = np.sqrt(((scaled - mean) ** 2 * mass[:, None]).sum(axis=0)) / mean
    return scaled * np.sqrt(variation / variation.sum())


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return cdist(first, second, "sqeuclidean")


def _cutoff(points: np.ndarray, mass: np.ndarray) -> float:
    """Find the least distance within which 2% of the pairs of distinct points lie, by weight."""
    step = -(-len(points) // _CUTOFF_POINTS)
    points, mass = points[::step], mass[::step]
    wanted = _CUTOFF_SHARE * (mass[1:] @ mass.cumsum()[:-1]) * (1 - 1e-12)
    squares, weights, bound = np.zeros(0), np.zeros(0), np.inf
    # Keep only the pairs that could still be among the closest.
    for first in range(0, len(points) - 1, _TILE // 4):
        block = _squared_distances(points[first : first + _TILE // 4], points[first:])
        rows, columns = np.triu(block < bound, 1).nonzero()
        squares = np.append(squares, block[rows, columns])
        weights = np.append(weights, mass[first + rows] * mass[first + columns])
        order = squares.argsort()
        last = np.searchsorted(weights[order].cumsum(), wanted)
        if last < len(order):
            bound = squares[order[last]]
        squares, weights = squares[order[: last + 1]], weights[order[: last + 1]]
    return max(float(np.sqrt(squares.max(initial=0))), 1e-150)


def _kernel(squares: np.ndarray, cutoff: float) -> np.ndarray:
    """Apply the Gaussian kernel, writing over ``squares``."""
    np.minimum(squares, _FAINTEST * cutoff**2, out=squares)
    squares *= -1 / cutoff**2
    return np.exp(squares, out=squares)


def _density(points: np.ndarray, mass: np.ndarray, cutoff: float) -> np.ndarray:
    density = np.zeros(len(points))
    bands = [slice(first, first + _TILE) for first in range(0, len(points), _TILE)]
    with Progress("Measuring density", total=len(bands) * (len(bands) + 1) / 2) as progress:
        for rows, columns in itertools.combinations_with_replacement(bands, 2):
            closeness = _kernel(_squared_distances(points[rows], points[columns]), cutoff)
            density[rows] += closeness @ mass[columns]
            if rows != columns:
                density[columns] += mass[rows] @ closeness
            progress.advance()
    return density


def _nearest_neighbours(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find each point's nearest others and their distances. Ties go to the earlier point."""
    from scipy.spatial import KDTree

    tree, kept = KDTree(points), min(_NEIGHBOURS, len(points) - 1)
    # With spares, since the tree breaks ties arbitrarily.
    asked = np.arange(min(2 * _NEIGHBOURS, len(points))) + 1
    neighbours, distances = np.empty((len(points), kept), np.int64), np.empty((len(points), kept))
    with Progress("Finding neighbours", total=len(points)) as progress:
        for first in range(0, len(points), 4 * _TILE):
            block = slice(first, first + 4 * _TILE)
            away, found = tree.query(points[block], asked)
            away[found == np.arange(first, first + len(found))[:, None]] = np.inf
            order = np.lexsort([found, away])[:, :kept]
            neighbours[block] = np.take_along_axis(found, order, axis=1)
            distances[block] = np.take_along_axis(away, order, axis=1)
            progress.advance(len(found))
    return neighbours, distances


def _parents(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Find each point's nearest denser point. Only the local peaks need a full search."""
    parent = np.zeros(len(points), np.int64)
    denser = neighbours < np.arange(len(points))[:, None]
    found = denser.any(axis=1)
    if found.any():
        parent[found] = neighbours[found, denser[found].argmax(axis=1)]
    for peak in np.flatnonzero(~found)[1:]:
        parent[peak] = _squared_distances(points[peak, None], points[:peak]).argmin()
    return parent


def find_peaks(points: np.ndarray, mass: np.ndarray, places: np.ndarray, *, scale: bool) -> Peaks:
    """Measure density and delta, for what ``distinct_points`` gives; raw without ``scale``."""
    if scale:
        points = _weight_by_variation(points, mass)
    cutoff = _cutoff(points, mass)
    density = _density(points, mass, cutoff)
    order = np.argsort(-density, kind="stable")
    points = points[order]
    neighbours, distances = _nearest_neighbours(points)
    parent = _parents(points, neighbours)
    delta = np.linalg.norm(points - points[parent], axis=1)
    delta[0] = np.inf
    return Peaks(
        places=order.argsort()[places],
        points=points,
        mass=mass[order],
        cutoff=cutoff,
        density=density[order],
        parent=parent,
        delta=delta,
        neighbours=neighbours,
        closeness=_kernel(distances**2, cutoff),
    )

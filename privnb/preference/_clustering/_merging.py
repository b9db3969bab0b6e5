"""The second half of CMDPC: split at every density peak, then merge the most similar groups."""

import numpy as np

from privnb.preference._clustering._peaks import Peaks

_MOST_SPARE_CENTRES = 300
_LEAST_MASS = 0.02
_LEAST_SIMILARITY = 0.02


def _affinities(peaks: Peaks, group: np.ndarray) -> np.ndarray:
    """Measure how much of each group's neighbourhood lies in each other group."""
    affinity = np.zeros((group.max() + 1,) * 2)
    strength = peaks.mass[:, None] * peaks.closeness
    np.add.at(affinity, (group[:, None], group[peaks.neighbours]), strength)
    return affinity + affinity.T


def _nearest_group(peaks: Peaks, group: np.ndarray, own: int) -> int:
    from scipy.spatial import KDTree

    inside = group == own
    distances = KDTree(peaks.points[inside]).query(peaks.points[~inside])[0]
    return int(group[~inside][distances.argmin()])


def _next_pair(
    peaks: Peaks, group: np.ndarray, affinity: np.ndarray, clusters: int | None
) -> tuple[int, int] | None:
    root_volume = np.sqrt(affinity.sum(axis=1))
    similarity = affinity / np.outer(root_volume, root_volume)
    np.fill_diagonal(similarity, 0)
    mass = np.bincount(group, peaks.mass)
    # Tiny groups go first, or a few outliers survive as a cluster while two real ones are joined.
    is_tiny = (mass < (1 / (4 * clusters) if clusters else _LEAST_MASS)) & similarity.any(axis=1)
    if is_tiny.any():
        tiniest = int(np.where(is_tiny, mass, np.inf).argmin())
        return tiniest, int(similarity[tiniest].argmax())
    if clusters is None and similarity.max() < _LEAST_SIMILARITY:
        return None
    if similarity.any():
        return divmod(int(similarity.argmax()), len(affinity))
    lightest = int(mass.argmin())
    return lightest, _nearest_group(peaks, group, lightest)


def merge_groups(peaks: Peaks, clusters: int | None) -> np.ndarray:
    """Merge down to ``clusters``, and label each input row. Labels follow peak density."""
    fewest, ranking = clusters or 1, peaks.ranking()
    apart = ranking[peaks.is_peak[ranking]]
    group = peaks.groups(np.union1d(ranking[:fewest], apart[:_MOST_SPARE_CENTRES]))
    affinity = _affinities(peaks, group)
    while len(affinity) > fewest and (pair := _next_pair(peaks, group, affinity, clusters)):
        kept, gone = sorted(pair)
        affinity[kept] += affinity[gone]
        affinity[:, kept] += affinity[:, gone]
        affinity = np.delete(np.delete(affinity, gone, axis=0), gone, axis=1)
        group[group == gone] = kept
        group[group > gone] -= 1
    return group[peaks.places]

"""The second half of CMDPC: split at every density peak, then merge the most similar groups."""

import numpy as np

from privnb.preference._clustering._peaks import Peaks

_MOST_SPARE_CENTRES = 300
_LEAST_MASS = 0.02
_LEAST_SIMILARITY = 0.02


def _fine_groups(peaks: Peaks, clusters: int) -> np.ndarray:
    ranking = peaks.ranking()
    apart = ranking[peaks.delta[ranking] > peaks.cutoff]
    return peaks.groups(np.union1d(ranking[:clusters], apart[:_MOST_SPARE_CENTRES]))


def _ties(peaks: Peaks, group: np.ndarray) -> np.ndarray:
    """How much of each group's neighbourhood lies in each other group."""
    ties = np.zeros((group.max() + 1,) * 2)
    strength = peaks.mass[:, None] * peaks.closeness
    np.add.at(ties, (group[:, None], group[peaks.neighbours]), strength)
    return ties + ties.T


def _nearest_group(peaks: Peaks, group: np.ndarray, lone: int) -> int:
    from scipy.spatial import KDTree

    inside = group == lone
    distances = KDTree(peaks.points[inside]).query(peaks.points[~inside])[0]
    return int(group[~inside][distances.argmin()])


def _next_pair(
    peaks: Peaks, group: np.ndarray, ties: np.ndarray, clusters: int | None
) -> tuple[int, int] | None:
    root_volume = np.sqrt(ties.sum(axis=1))
    similarity = ties / np.outer(root_volume, root_volume)
    np.fill_diagonal(similarity, 0)
    mass = np.bincount(group, peaks.mass)
    # Specks go first, or a few outliers survive as a cluster while two real ones are joined.
    specks = (mass < (1 / (4 * clusters) if clusters else _LEAST_MASS)) & similarity.any(axis=1)
    if specks.any():
        speck = int(np.where(specks, mass, np.inf).argmin())
        return speck, int(similarity[speck].argmax())
    if clusters is None and similarity.max() < _LEAST_SIMILARITY:
        return None
    if similarity.any():
        return divmod(int(similarity.argmax()), len(ties))
    lightest = int(mass.argmin())
    return lightest, _nearest_group(peaks, group, lightest)


def merged_labels(peaks: Peaks, clusters: int | None) -> np.ndarray:
    """A label for each input row, numbered in the order of the clusters' densest points."""
    group = _fine_groups(peaks, clusters or 1)
    if group.max() < (clusters or 1):
        return group[peaks.places]
    ties = _ties(peaks, group)
    while len(ties) > (clusters or 1) and (pair := _next_pair(peaks, group, ties, clusters)):
        kept, gone = sorted(pair)
        ties[kept] += ties[gone]
        ties[:, kept] += ties[:, gone]
        ties = np.delete(np.delete(ties, gone, axis=0), gone, axis=1)
        group[group == gone] = kept
        group[group > gone] -= 1
    return group[peaks.places]

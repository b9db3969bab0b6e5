"""The tables as a classifier sees them: features, classes, folds and the model itself."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from privnb._data._codes import group
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._compare._columns import Holders, PairedColumn, as_category
from privnb.table._compare._sources import find_sources

RAW, RELEASED, HOLDOUT = range(3)
_MOST_CLASSES = 20
_FEWEST_CASES = 10
_MOST_LEVELS = 100
_MOST_TRAINED = 40_000
_MOST_MATCHED = 60_000
_FOLDS = 5
_NEARLY = 1.05


def _read_classes(target: PairedColumn) -> tuple[list[np.ndarray], int]:
    """Each row's class, or -1 if it is blank or too rare to test; and the number of classes."""
    name = target.name
    if target.levels is None and len(pd.unique(target.cells[RAW])) > _MOST_CLASSES + 1:
        raise InputError(
            f"target is for classes, and {name!r} holds many numbers. Use "
            f"formula={f'{name} ~ .'!r}, or add a yes-or-no column to both tables."
        )
    if target.levels is None and len(values := pd.Index(np.unique(target.cells[RAW])).dropna()):
        # A class's mean, or a noisy number, counts as the nearest value.
        cells = [values.get_indexer(each, method="nearest") for each in target.cells]
        cells = [np.where(np.isnan(a), np.nan, b) for a, b in zip(target.cells, cells, strict=True)]
    else:
        cells = list(as_category(target).cells)
    codes = [np.nan_to_num(each, nan=-1).astype(np.intp) for each in cells]
    sizes = np.bincount(codes[RAW] + 1, minlength=max(each.max() for each in codes) + 2)[1:]
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
    commonest = commonest[sizes[commonest] >= _FEWEST_CASES]
    if len(commonest) < 2:
        raise InputError(
            f"A classifier needs two values of {name!r} with {_FEWEST_CASES} raw rows each. Choose "
            "another target, or merge its values in both tables."
        )
    places = np.full(len(sizes) + 1, -1)
    places[commonest] = np.arange(len(commonest))
    return [places[each] for each in codes], len(commonest)


def _feature(column: PairedColumn) -> Sequence[np.ndarray]:
    """Numbers as they are, and categories by how common they are, with the rarest as one."""
    if column.levels is None:
        return column.cells
    held = Holders(1, None).count(column.cells[RAW], len(column.levels))
    ranks = np.minimum(np.argsort(np.argsort(-held, kind="stable")), _MOST_LEVELS)
    ranks = np.append(ranks, np.nan)
    return [ranks[np.nan_to_num(each, nan=-1).astype(np.intp)] for each in column.cells]


class Trial:
    """The tables as features and classes, and the models that learn from some of their rows."""

    def __init__(self, target: PairedColumn, features: Sequence[PairedColumn], seed: int) -> None:
        self.classes, self.count = _read_classes(target)
        self.nominal = np.array([column.levels is not None for column in features])
        self.rng = np.random.default_rng(seed)
        self._features = [*map(_feature, features)]
        self._shared = np.array([not np.isnan(each[RELEASED]).all() for each in self._features])

    def table(self, side: int, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([feature[side][rows] for feature in self._features])

    def sample(self, side: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Thin the common classes, sparing rare ones. Also say how many rows each stands for."""
        rows = np.flatnonzero(among & (self.classes[side] >= 0))
        classes = self.classes[side][rows]
        sizes = np.bincount(classes, minlength=self.count)
        most = _MOST_TRAINED if len(rows) <= _MOST_TRAINED else _MOST_TRAINED // self.count
        stands_for = np.maximum(sizes / most, 1)
        return rows[self.rng.random(len(rows)) * stands_for[classes] < 1], stands_for

    def chances(self, side: int, among: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """Learn from those rows of one table, and give each class's chance for ``unseen``."""
        from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

        rows, stands_for = self.sample(side, among)
        table, classes = self.table(side, rows), self.classes[side][rows]
        sizes = np.bincount(classes, minlength=self.count)
        chances = np.tile(sizes + 1e-9, (len(unseen), 1))
        varied = (pd.DataFrame(table).nunique() > 1).to_numpy()
        if varied.any() and np.count_nonzero(sizes) > 1:
            table, unseen = table[:, varied], unseen[:, varied]
            if self.count == 2:
                model = HistGradientBoostingClassifier(
                    max_iter=int(np.clip(2 * np.sqrt(sizes.min()), 20, 100)),
                    max_depth=4,
                    min_samples_leaf=int(np.clip(len(rows) // 10, 2, 20)),
                    l2_regularization=1,
                    categorical_features=self.nominal[varied],
                    early_stopping=False,
                    random_state=0,
                )
            else:  # boosting would grow a tree for every class
                leaf = max(3, int(np.sqrt(len(rows)) / 3))
                model = ExtraTreesClassifier(
                    30, min_samples_leaf=leaf, max_features=0.7, random_state=0
                )
                least = np.nanmin(table, axis=0) - np.nanstd(table, axis=0)
                table, unseen = (np.where(np.isnan(each), least, each) for each in (table, unseen))
            chances[:, sizes > 0] = model.fit(table, classes).predict_proba(unseen)
        chances *= stands_for
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def raw_folds(self, people: np.ndarray | None) -> np.ndarray:
        """Deal each class evenly among the folds, keeping a person's rows together."""
        classes = self.classes[RAW]
        owners = np.arange(len(classes)) if people is None else people + 1
        rarest = np.full(owners.max() + 1, -1)
        np.maximum.at(rarest, owners, classes)
        return (np.argsort(np.lexsort([self.rng.random(len(rarest)), rarest])) % _FOLDS)[owners]

    def released_folds(
        self, raw_folds: np.ndarray, progress: Progress, *, by_class: bool
    ) -> tuple[np.ndarray, bool]:
        """Put each released row in its source's fold. Also say whether all sources are certain.

        Rare classes come first. Among rows that are too many to match, one teaches little.
        """
        folds = self.rng.integers(_FOLDS, size=len(self.classes[RELEASED]))
        if not self._shared.any():
            return folds, True
        groups = [each if by_class else np.zeros_like(each) for each in self.classes[:2]]
        certain, matched = True, 0
        for label in reversed(range(self.count if by_class else 1)):
            raw, released = (self.rng.permutation(np.flatnonzero(each == label)) for each in groups)
            matched += max(len(raw), len(released))
            if matched > _MOST_MATCHED:
                return folds, False
            if len(released):
                before, after = self.table(RAW, raw), self.table(RELEASED, released)
                used = self._shared
                sources, sure = find_sources(
                    before[:, used], after[:, used], self.nominal[used], progress
                )
                folds[released], certain = raw_folds[raw[sources]], certain and sure
        return folds, certain

    def crowd_folds(self, progress: Progress) -> tuple[np.ndarray, np.ndarray] | None:
        """Raw and released folds that keep each crowd whole, if crowds were given one target.

        A typed release repeats one row for several people. Holding out one copy leaves the others,
        whose target the tested person helped to decide.
        """
        if max(map(len, self.classes[:2])) > _MOST_MATCHED:
            return None
        raw, released = (
            np.column_stack([self.table(side, np.arange(len(each)))[:, self._shared], each])
            for side, each in enumerate(self.classes[:2])
        )
        codes = [[pd.factorize(cells)[0] + 1 for cells in each.T] for each in (raw, released)]
        crowds, count = group(codes[RELEASED])
        if 2 * count > group(codes[RAW])[1] or count > _NEARLY * group(codes[RELEASED][:-1])[1]:
            return None
        nominal = np.append(self.nominal[self._shared], True)
        folds = (self.rng.permutation(count) % _FOLDS)[crowds]
        raw_folds = self.rng.integers(_FOLDS, size=len(raw))
        raw_folds[find_sources(raw, released, nominal, progress)[0]] = folds
        return raw_folds, folds

    def keeps_classes(self) -> bool:
        """Whether every class has its raw size, as when a release leaves the target alone."""
        raw, released = (np.bincount(each + 1) for each in self.classes[:2])
        return np.array_equal(raw, released)

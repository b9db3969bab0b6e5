"""Fitting a model of visibility, and scoring users with it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_count, check_option
from privnb._dask._partitions import is_partitioned
from privnb._io._saving import PathLike, as_path, write_text
from privnb._reporting._charts import short_labels
from privnb._reporting._notices import count_of, warn
from privnb._reporting._release import unwrap_release
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.preference._scoring._model_file import as_json, read_tables
from privnb.preference._scoring._scores import Scores, score_population
from privnb.preference._scoring._sensitivity import check_sensitivity, sensitivity_of
from privnb.preference._scoring._tables import LookupTables
from privnb.preference._scoring._visibility import add_fit_counts, count_for_fit, fit_visibility
from privnb.preference._settings._levels import AUDIENCES
from privnb.preference._settings._reading import ReadOptions, read_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ATTRIBUTES_DRAWN = 12


def _read_population(settings: Any, options: ReadOptions) -> Any:
    if is_partitioned(settings):
        from privnb.preference._settings._dask import read_partitions

        return read_partitions(settings, options)
    return read_settings(unwrap_release(settings), options)


@dataclass(frozen=True, eq=False)
class Model(Report):
    """A frozen table of how visible each attribute is at each of its settings.

    Scores are comparable only under one model, since a refit moves them all. The model holds no
    user's name or row. It does summarise the population, and is not differentially private.
    """

    _tables: LookupTables = field(repr=False)
    notices: tuple[str, ...] = ()

    @property
    def sensitivity(self) -> pd.Series:
        """A copy of the weight of each attribute."""
        tables = self._tables
        return pd.Series(tables.sensitivity, tables.index(), name="sensitivity", copy=True)

    @property
    def cares_most(self) -> int:
        """The preference code, 1 or 3, of a user who cares most."""
        return self._tables.cares_most

    def score(self, settings: Any, *, cells: str | None = None) -> Scores:
        """Score any users, in a pandas or Dask table. No score depends on who else is scored.

        ``settings`` and ``cells`` are as for ``fit``. A model that was fitted on a wide table
        reads later ones in the same way if it can.
        """
        tables = self._tables
        options = ReadOptions(tables.cares_most, cells, tables.cells, tables.attributes)
        population = _read_population(settings, options)
        layout = population.layout
        warn(*layout.notices)
        tables = dataclasses.replace(tables, attributes=layout.attributes)
        return score_population(population, tables, layout.notices)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as versioned JSON, which ``load`` reads. ``.html`` gives the report."""
        super().save(path, overwrite=overwrite)

    def _write(self, target: Path) -> None:
        if target.suffix.lower() in (".html", ".htm"):
            super()._write(target)
        else:
            write_text(target, as_json(self._tables))

    def to_frame(self) -> pd.DataFrame:
        """Each attribute's sensitivity, and its visibility to each audience.

        The visibility is that of a value stated on the profile, by a user who cares least.
        """
        tables = self._tables
        table = pd.DataFrame(tables.visibility[:, -1, :, -1], tables.index(), AUDIENCES, copy=True)
        table.insert(0, "sensitivity", tables.sensitivity)
        return table.sort_values("sensitivity", ascending=False, kind="stable")

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "cares_most": self.cares_most,
            "clusters": self._tables.cluster.max() + 1,
            "attributes": self.to_frame().reset_index(),
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        figures = self._aggregates()
        return Summary(
            title="Privacy score model",
            headline=f"The visibility of {count_of(len(self._tables.attributes), 'attribute')}, "
            f"from {count_of(int(figures['clusters']), 'cluster')} of settings.",
            tables={"Visibility of a stated value, by audience": figures["attributes"].round(3)},
            advice=["`.score(settings)` scores users, and `.save('model.json')` keeps the model."],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        table = self.to_frame().head(_ATTRIBUTES_DRAWN)[::-1]
        rows = range(len(table))
        for audience, marker in zip(AUDIENCES[1:], "osD", strict=True):
            ax.scatter(table[audience], rows, s=18, marker=marker, label=audience)
        ax.set_yticks(rows, short_labels(table.index))
        ax.set(title="Visibility by audience", xlabel="visibility", xlim=(0, 1.03))
        ax.legend(loc="lower left")


def _fit_population(
    settings: Any, sensitivity: Any, cares_most: int, clusters: int, cells: str | None
) -> tuple[Model, Any]:
    given = check_sensitivity(sensitivity)
    cares_most = check_option(check_count(cares_most, "cares_most"), "cares_most", (1, 3))
    finish = partial(fit_visibility, clusters=check_count(clusters, "clusters"))
    population = _read_population(settings, ReadOptions(cares_most, cells))
    layout = population.layout
    weights, guessed = sensitivity_of(layout, given)
    visibility, cluster, unsettled = population.reduce(count_for_fit, add_fit_counts, finish)
    tables = LookupTables(layout.attributes, weights, visibility, cluster, cares_most, layout.cells)
    model = Model(tables, (*layout.notices, *guessed, *unsettled))
    warn(*model.notices)
    return model, population


def fit(
    settings: Any,
    *,
    sensitivity: Any = None,
    cares_most: int = 1,
    clusters: int = 5,
    cells: str | None = None,
) -> Model:
    """Learn from a population how visible each attribute is at each of its settings.

    Item response theory turns each setting's three codes into a point, ``cmdpc`` clusters the
    points, and a point's place and cluster give its visibility. This is a **reconstruction** of
    Lu, Li, Zhang, Lv and Deng (2022), not a replication: the formulas are ours.

    Parameters
    ----------
    settings
        A pandas or Dask table. The long form has one row per ``user`` and ``attribute``, with
        ``extraction`` (1 must be inferred, 2 in posts, 3 stated), ``accessibility`` (1 only me,
        2 a chosen group, 3 friends, 4 everyone; or those words) and ``preference`` (1 cares most
        to 3 cares least). A blank takes the most exposed level, and a missing row shows nothing.
        The wide form has one row per user and one column per attribute.
    sensitivity
        Weights by attribute, which override those of ``default_sensitivity``.
    cares_most
        3 if your preference codes run the other way.
    clusters
        How many clusters of settings to find, at most.
    cells
        How to read a wide table, guessed if left out: ``"flags"`` (0 and 1), ``"levels"``
        (audiences, as codes or words) or ``"values"`` (whatever is filled in is public).

    Returns
    -------
    Model
        It scores any users, and can be saved.

    Examples
    --------
    >>> audiences = pd.DataFrame({"phone": ["only me", "friends"], "email": ["public", "friends"]})
    >>> model = fit(audiences, cells="levels")
    >>> newcomer = pd.DataFrame({"phone": ["public"], "email": ["only me"]}, index=["cy"])
    >>> model.score(newcomer, cells="levels").scores.round(3).to_dict()
    {'cy': 0.766}
    """
    return _fit_population(settings, sensitivity, cares_most, clusters, cells)[0]


def score(
    settings: Any,
    *,
    sensitivity: Any = None,
    cares_most: int = 1,
    clusters: int = 5,
    cells: str | None = None,
) -> Scores:
    """Score each user from 0 (nothing shown) to 1 (everything open).

    The score is the mean visibility of a user's attributes, weighted by their sensitivity. It
    ranks exposure: it is not a probability of harm, and it ignores what friends' profiles give
    away. This is ``fit(settings, ...).score(settings)``, a reconstruction of Lu et al. (2022).

    Parameters
    ----------
    settings, sensitivity, cares_most, clusters, cells
        As for ``fit``.

    Returns
    -------
    Scores
        Each user's score, with ``explain``, ``advice`` and ``plan`` for one user.

    Examples
    --------
    >>> shown = pd.DataFrame({"phone": [1, 0], "email": [1, 0]}, index=["ann", "bob"])
    >>> result = score(shown, cells="flags")
    >>> result.scores.to_dict()
    {'ann': 1.0, 'bob': 0.0}
    >>> result.plan("ann").round(3)
      attribute        setting  current  suggested  change  score
    0     phone  accessibility        4          1  -0.766  0.234
    1     email  accessibility        4          1  -0.234  0.000
    """
    model, population = _fit_population(settings, sensitivity, cares_most, clusters, cells)
    return score_population(population, model._tables, model.notices)


def load(path: PathLike) -> Model:
    """Read a model that ``Model.save`` wrote. The file is JSON, and nothing in it is run.

    Parameters
    ----------
    path
        The file. One of another format, of a later version or with impossible tables is refused.

    Returns
    -------
    Model
        It scores as the saved one did.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.json")
    ...     fit(pd.DataFrame({"phone": [0, 1]}), cells="flags").save(path)
    ...     load(path).sensitivity.to_dict()
    {'phone': 0.6}
    """
    return Model(read_tables(as_path(path)))

"""The explorer of privacy scores: the population, its clusters and one user."""

import functools
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
import pandas as pd

from privnb import preference
from privnb._dask._partitions import is_partitioned
from privnb._reporting._charts import EXPOSED, INK, NEUTRAL, Chart, short_labels
from privnb._reporting._notices import collected_notices, count_of, warn
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError
from privnb.widgets._live import Live
from privnb.widgets._variable import CallerName, keywords_code

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AUDIENCES = {1: "only me", 2: "a chosen group", 3: "friends", 4: "everyone"}
_ATTRIBUTES_DRAWN = 11
_MOST_CLUSTERS = 8


def _draw_population(ax: "Axes", scores: pd.Series, own: float) -> None:
    ax.hist(scores, bins=20, range=(0, 1), color=NEUTRAL, rwidth=0.92)
    ax.axvline(own, color=EXPOSED, linestyle="--", label="this user")
    ax.set(title="Everyone's scores", xlabel="score", ylabel="users")
    ax.locator_params(axis="y", integer=True)
    ax.margins(y=0.2)
    ax.legend(loc="upper left" if own > 0.5 else "upper right")


def _cluster_sizes(result: preference.Scores) -> pd.Series:
    """Users by cluster, with the clusters that have none. Those who show nothing are in -1."""
    sizes = pd.Series(result.to_dict()["users_by_cluster"]).rename(int)
    return sizes if sizes[-1] else sizes.drop(-1)


def _warn_of_clusters(sizes: pd.Series, asked: int) -> None:
    if (formed := (sizes.index >= 0).sum()) < asked:
        wanted = count_of(asked, "cluster")
        warn(f"The settings vary too little for {wanted}: they form only {formed}.")
    if empty := int((sizes == 0).sum()):
        warn(
            f"{count_of(empty, 'cluster has', 'clusters have')} no users. Clusters group settings, "
            "and a user is counted in that of the attribute which adds most to their score."
        )


def _draw_clusters(ax: "Axes", result: preference.Scores, sizes: pd.Series, own: int) -> None:
    means = result.scores.groupby(result.clusters.to_numpy()).mean()
    colours = [EXPOSED if cluster == own else NEUTRAL for cluster in sizes.index]
    names = [
        f"{'this user: ' if cluster == own else ''}{'none' if cluster < 0 else cluster}"
        for cluster in sizes.index
    ]
    bars = ax.barh(range(len(sizes)), sizes, color=colours, tick_label=names)
    labels = [f"{means[cluster]:.2f}" if size else "no users" for cluster, size in sizes.items()]
    ax.bar_label(bars, labels, padding=3, color=INK)
    ax.set(title="Clusters, with mean score", xlabel="users")
    ax.locator_params(axis="x", integer=True, nbins=3)
    ax.margins(x=0.25)


def _draw_user(ax: "Axes", parts: pd.DataFrame) -> None:
    top = parts["contribution"].head(_ATTRIBUTES_DRAWN)[::-1]
    ax.barh(range(len(top)), top, color=EXPOSED, tick_label=short_labels(top.index))
    ax.set(title="This user's score", xlabel="added by each attribute", xlim=(0, None))


def _steps(plan: pd.DataFrame) -> pd.DataFrame | str:
    if plan.empty:
        return "Nothing is shown more widely than that."
    return pd.DataFrame(
        {
            "best changes": plan["attribute"].map(str),
            "from": plan["current"].map(_AUDIENCES),
            "to": plan["suggested"].map(_AUDIENCES),
            "score after": plan["score"].round(3),
        }
    )


def _place(users: int, percentile: int) -> int:
    return round(percentile / 100 * (users - 1))


def explore(
    settings: Any,
    *,
    sensitivity: Any = None,
    cares_most: int = 1,
    clusters: int = 5,
    cells: str | None = None,
) -> Live:
    """Open a view of the population's scores, its clusters and one user, in JupyterLab.

    The user is picked by percentile, and no name reaches the widget. That user's scores and
    advice do, and are saved with the notebook if you save widget state.

    Parameters
    ----------
    settings, sensitivity, cares_most, clusters, cells
        As for ``fit``, without Dask.

    Returns
    -------
    Live
        A widget, whose ``code`` reproduces the advice on screen.

    Examples
    --------
    >>> from privnb.datasets import profiles
    >>> explore(profiles(50, seed=1))
    Privacy scores: run this cell in JupyterLab to use its controls.
    """
    if is_partitioned(settings):
        raise InputError(
            "explore does not run on Dask. Pass some of the users as a pandas table, from "
            ".compute(), or use privnb.preference.score, which does."
        )
    options: dict[str, Any] = {"sensitivity": sensitivity, "cares_most": cares_most, "cells": cells}
    variable = CallerName(settings, "your_settings")
    settings = unwrap_release(settings)
    if isinstance(settings, pd.DataFrame):
        settings = settings.copy()  # later edits must not reach only some positions of a slider

    @functools.lru_cache(2)
    def score_with(count: int) -> preference.Scores:
        with collected_notices():  # the result carries them
            return preference.score(settings, clusters=count, **options)

    users = len(score_with(clusters).scores)  # bad input raises here, not inside the box
    if sensitivity is not None:
        options["sensitivity"] = {str(name): float(weight) for name, weight in sensitivity.items()}
    options["cares_most"] = int(cares_most)
    typed = keywords_code(options, sensitivity=None, cares_most=1, cells=None)

    def show(percentile: int, audience: int, clusters: int) -> list[Any]:
        result = score_with(clusters)
        sizes = _cluster_sizes(result)
        warn(*result.notices)
        _warn_of_clusters(sizes, clusters)
        user = result.scores.sort_values(kind="stable").index[_place(users, percentile)]
        own = result.scores.loc[user]

        def draw(axes: Any) -> None:
            _draw_population(axes[0], result.scores, own)
            _draw_clusters(axes[1], result, sizes, result.clusters.loc[user])
            _draw_user(axes[2], result.explain(user))

        return [
            f"This user scores {own:.2f}, above {(result.scores < own).sum():,} of "
            f"{count_of(users, 'user')}. 0 is nothing shown, and 1 is everything open.",
            Chart(draw, "All scores, the clusters, and this user's attributes", (9.8, 2.8), 3),
            _steps(result.plan(user, audience=audience)),
        ]

    def code(percentile: int, audience: int, clusters: int) -> str:
        result = "scored" if str(variable) == "result" else "result"
        user = f"{result}.scores.sort_values(kind='stable').index[{_place(users, percentile)}]"
        return (
            f"{result} = privnb.preference.score({variable}, clusters={clusters}{typed})\n"
            f"{result}.plan({user}, audience={audience})"
        )

    narrower = [(_AUDIENCES[level], level) for level in (1, 2, 3)]
    controls = {
        "percentile": widgets.IntSlider(90, min=0, max=100, description="user at percentile"),
        "audience": widgets.Dropdown(options=narrower, description="narrow to"),
        "clusters": widgets.IntSlider(clusters, min=1, max=max(clusters, _MOST_CLUSTERS)),
    }
    return Live(show, controls, code=code, title="Privacy scores")

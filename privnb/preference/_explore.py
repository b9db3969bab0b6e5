"""The way in to the explorer, which loads ipywidgets only when it is asked for."""

from typing import Any

from privnb.preference._settings import refuse_partitioned


def explore(
    settings: Any,
    *,
    sensitivity: Any = None,
    cares_most: int = 1,
    clusters: int = 5,
    cells: str | None = None,
) -> Any:
    """Open a view of the population's scores, its clusters and one user, in JupyterLab.

    The user is picked by percentile, and no name reaches the widget. That user's scores and
    advice do, and are saved with the notebook if you save widget state. The arguments are those
    of ``score``, without Dask.

    >>> from privnb.datasets import profiles
    >>> explore(profiles(50, seed=1))
    Privacy scores: run this cell in JupyterLab to use its controls.
    """
    refuse_partitioned(settings, "explore")
    from privnb.widgets._preference import explorer

    return explorer(settings, clusters, sensitivity=sensitivity, cares_most=cares_most, cells=cells)

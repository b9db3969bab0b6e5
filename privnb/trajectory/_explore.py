"""The door to the explorer, which keeps ipywidgets unloaded until it is opened."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import pandas as pd

from privnb.trajectory._grid import Duration

if TYPE_CHECKING:
    from privnb.widgets import Live


def explore(
    traces: pd.DataFrame,
    *,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> "Live":
    """Open a screen that shows one person's known points beside the attack's top candidates.

    Controls set the attack and what the attacker knows, as in ``simulate``. The maps show no id and
    no coordinate, only kilometres from the known points, but the shape of a trace is still data
    about a person: clear the output before sharing the notebook.

    Examples
    --------
    >>> import privnb
    >>> phones = privnb.datasets.city(50, seed=1)
    >>> screen = explore(phones)
    >>> screen.controls["points"].value = 6
    >>> "simulate(phones, 6," in screen.code
    True
    """
    from privnb.widgets._trajectory import explorer

    return explorer(traces, slot, cell, user=user, time=time, lat=lat, lon=lon)

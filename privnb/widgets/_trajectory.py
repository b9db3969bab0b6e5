"""The trajectory explorer: what an attacker knows of one person, and whom the attack suspects."""

import datetime
import functools
import sys
from collections.abc import Hashable
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from privnb import trajectory
from privnb._reporting._notices import collected_notices, count_of, percent, warn
from privnb.widgets._live import Live, live
from privnb.widgets._trace_maps import Candidate, trace_maps
from privnb.widgets._variable import CallerName, keywords_code

_WATCHED = 200
_SHOWN = 3
_METHODS = ("me", "pois", "nflx", "msq", "hist", "wyci", "hmm", "sm", "tm", "gm", "gm-b", "auto")


def _verdict(scores: np.ndarray, right: np.ndarray) -> str:
    if not right.any():
        return f"is not among the first {count_of(len(scores), 'candidate')}"
    score = scores[right][0]
    rank = int((scores > score).sum()) + 1
    return f"{'ties for' if (scores == score).sum() > 1 else 'is at'} rank {rank}"


def explore(
    traces: pd.DataFrame,
    *,
    slot: str | datetime.timedelta | np.timedelta64 = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Live:
    """Open a screen that shows one person's known points beside the attack's top candidates.

    The maps show no id and no coordinate, only kilometres from the known points, but the shape of
    a trace is still data about a person: clear the output before sharing the notebook.

    Parameters
    ----------
    traces, slot, cell
        The records to attack, and the grid of ``link``.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    Live
        The screen. Its controls set the attack and what the attacker knows, as in ``simulate``.

    Examples
    --------
    >>> import privnb
    >>> phones = privnb.datasets.city(50, seed=1)
    >>> screen = explore(phones)
    >>> screen.controls["points"].value = 6
    >>> "simulate(phones, 6," in screen.code
    True
    """
    asked: dict[str, Any] = {"user": user, "time": time, "lat": lat, "lon": lon}
    # An attacker who sees every record gives a checked copy, with one spelling for each person.
    with collected_notices() as notices:
        records = trajectory.simulate(traces, sys.maxsize, **asked)
    warn(*notices)  # the screen has them too, but it cannot be shown everywhere
    names: dict[str, Any] = dict(zip(asked, records.columns, strict=True))
    ids = records[names["user"]]
    variable = CallerName(traces, "your_traces")
    typed_names = keywords_code(asked, **{role: role for role in asked})
    typed_grid = keywords_code({"slot": slot, "cell": cell}, slot="1h", cell=1000)

    def places_of(table: pd.DataFrame, whom: Hashable) -> np.ndarray:
        rows = table[table[names["user"]].isin([whom])]
        return np.array([rows[names["lat"]], rows[names["lon"]]])

    @functools.lru_cache(8)
    def attack(method: str, points: int, delay: float, displacement: int) -> tuple[Any, ...]:
        mismatch: dict[str, Any] = {"delay": f"{delay:g}h", "displacement": displacement}
        with collected_notices():  # whatever there is to say about the traces is in notices
            known = trajectory.simulate(
                records, points, users=_WATCHED, **mismatch, seed=0, **names
            )
            links = trajectory.link(known, records, method, slot=slot, cell=cell, seed=0, **names)
        return known, links.candidates, links.hit_precision(k=1)

    def show(person: int, **settings: Any) -> list[Any]:
        known, candidates, found = attack(**settings)
        warn(*notices)
        people = known[names["user"]].drop_duplicates()
        whom = people.iloc[person - 1]
        listed = candidates[candidates["user"].isin([whom])]
        right, scores = listed["candidate"].isin([whom]).to_numpy(), listed["score"].to_numpy()
        shown = []
        for rank, candidate in enumerate(listed["candidate"].iloc[:_SHOWN]):
            who = "the person" if right[rank] else "someone else"
            title = f"{rank + 1}: {who} (score {scores[rank]:.1f})"
            shown.append(Candidate(title, right[rank], places_of(records, candidate)))
        watched = count_of(len(people), "known person", "known people")
        return [
            f"The attack finds {percent(found)} of {watched}. "
            f"Person {person}'s own trace {_verdict(scores, right)}.",
            *trace_maps(places_of(known, whom), shown),
        ]

    def code(person: int, method: str, points: int, delay: float, displacement: int) -> str:
        known = "sightings" if str(variable) == "known" else "known"
        return (
            f"{known} = privnb.trajectory.simulate({variable}, {points}, users={_WATCHED}, "
            f'delay="{delay:g}h", displacement={displacement}, seed=0{typed_names})\n'
            f'privnb.trajectory.link({known}, {variable}, "{method}", seed=0'
            f"{typed_grid}{typed_names})"
        )

    attack(points=4, delay=1, displacement=300, method="auto")  # the first view, or a grid's error
    return live(
        show,
        code=code,
        title="The trajectory explorer",
        points=widgets.IntSlider(4, min=1, max=20, description="known points"),
        delay=widgets.FloatSlider(
            1, min=0, max=12, step=0.5, description="mean delay (h)", readout_format=".1f"
        ),
        displacement=widgets.IntSlider(300, min=0, max=3000, step=100, description="error (m)"),
        method=widgets.Dropdown(options=_METHODS, value="auto", description="attack"),
        person=widgets.IntSlider(1, min=1, max=min(_WATCHED, ids.nunique())),
    )

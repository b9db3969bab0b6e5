"""The trajectory explorer: what an attacker knows of one person, and whom the attack suspects."""

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple

import ipywidgets as widgets
import numpy as np
import pandas as pd

from privnb import trajectory
from privnb._reporting._notices import collected_notices, counted, percent, warn
from privnb.trajectory._linkage._link import METHODS
from privnb.trajectory._linkage._truth import positions
from privnb.trajectory._traces._columns import Columns
from privnb.trajectory._traces._grid import Duration, check_grid
from privnb.trajectory._traces._records import read, reading_notices
from privnb.widgets._live import Live, live
from privnb.widgets._trace_maps import Suspect, trace_maps
from privnb.widgets._variable import Variable

_WATCHED = 200
_SHOWN = 3


class _Attack(NamedTuple):
    known: pd.DataFrame
    links: trajectory.Links
    found: float
    notices: list[str]


def _verdict(scores: np.ndarray, right: np.ndarray) -> str:
    if not right.any():
        return f"is not among the first {counted(len(scores), 'candidate')}"
    score = scores[right][0]
    rank = int((scores > score).sum()) + 1
    return f"{'ties for' if (scores == score).sum() > 1 else 'is at'} rank {rank}"


def _changed(**arguments: tuple[Any, Any]) -> str:
    """The keyword arguments, given with their defaults, that a line of code has to spell out."""
    return "".join(f", {name}={now!r}" for name, (now, usual) in arguments.items() if now != usual)


def explore(
    traces: pd.DataFrame,
    *,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Live:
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
    columns = {"user": user, "time": time, "lat": lat, "lon": lon}
    check_grid(slot, cell)
    records = read(traces, Columns(**columns))
    variable = Variable(traces, "your_traces")
    traces = traces.copy()  # later edits must not reach only some positions of a slider
    typed_names = _changed(**{role: (name, role) for role, name in columns.items()})
    if records.guesses:
        warn(*reading_notices(traces=records))
    columns = records.columns._asdict()
    names: dict[str, Any] = columns
    typed_grid = _changed(slot=(slot, "1h"), cell=(cell, 1000))

    @functools.lru_cache(8)
    def attack(method: str, points: int, delay: float, displacement: int) -> _Attack:
        mismatch: dict[str, Any] = {"delay": f"{delay:g}h", "displacement": displacement}
        with collected_notices():  # link repeats whatever there is to say about the traces
            known = trajectory.simulate(traces, points, users=_WATCHED, **mismatch, seed=0, **names)
        with collected_notices() as notices:
            links = trajectory.link(known, traces, method, slot=slot, cell=cell, seed=0, **names)
        return _Attack(known, links, links.hit_precision(k=1), notices)

    def show(person: int, **settings: Any) -> list[Any]:
        known, links, found, notices = attack(**settings)
        warn(*notices)
        people = known[columns["user"]].drop_duplicates()
        whom = people.iloc[person - 1]
        seen = known[known[columns["user"]] == whom]
        places = seen[[columns["lat"], columns["lon"]]].to_numpy(float).T
        listed = links.candidates[links.candidates["user"] == whom]
        right, scores = np.asarray(listed["candidate"] == whom, bool), listed["score"].to_numpy()
        suspects = []
        for rank, code in enumerate(positions(records.ids, listed["candidate"][:_SHOWN])):
            rows = records.user == code
            who = "the person" if right[rank] else "someone else"
            title = f"{rank + 1}: {who} (score {scores[rank]:.1f})"
            trace = np.array([records.lat[rows], records.lon[rows]])
            suspects.append(Suspect(title, right[rank], trace))
        watched = counted(len(people), "known person", "known people")
        return [
            f"The attack finds {percent(found)} of {watched}. "
            f"Person {person}'s own trace {_verdict(scores, right)}.",
            *trace_maps(places, suspects),
        ]

    def code(person: int, method: str, points: int, delay: float, displacement: int) -> str:
        known = "sightings" if str(variable) == "known" else "known"
        return (
            f"{known} = privnb.trajectory.simulate({variable}, {points}, users={_WATCHED}, "
            f'delay="{delay:g}h", displacement={displacement}, seed=0{typed_names})\n'
            f'privnb.trajectory.link({known}, {variable}, "{method}", seed=0'
            f"{typed_grid}{typed_names})"
        )

    return live(
        show,
        code=code,
        title="The trajectory explorer",
        points=widgets.IntSlider(4, min=1, max=20, description="known points"),
        delay=widgets.FloatSlider(
            1, min=0, max=12, step=0.5, description="mean delay (h)", readout_format=".1f"
        ),
        displacement=widgets.IntSlider(300, min=0, max=3000, step=100, description="error (m)"),
        method=widgets.Dropdown(options=METHODS, value="auto", description="attack"),
        person=widgets.IntSlider(1, min=1, max=min(_WATCHED, len(records.ids))),
    )

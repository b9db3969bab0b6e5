"""The trajectory explorer: what an attacker knows of one person, and whom the attack suspects."""

import functools
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import ipywidgets as widgets
import numpy as np
import pandas as pd

from privnb import trajectory
from privnb._charts import EXPOSED, NEUTRAL, PROTECTED, Chart
from privnb._notices import collected_notices, counted, percent, warn
from privnb.trajectory._grid import KM_PER_DEGREE, Duration, check_grid, wrapped
from privnb.trajectory._link import METHODS
from privnb.trajectory._records import Columns, read
from privnb.trajectory._truth import positions
from privnb.widgets._live import Live, live

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WATCHED = 200
_SHOWN = 3
_MOST_MARKS = 2_000


class _Attack(NamedTuple):
    known: pd.DataFrame
    links: trajectory.Links
    found: float
    notices: list[str]


class _Suspect(NamedTuple):
    title: str
    is_right: bool
    km: np.ndarray


def _km_from(origin: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """East and north, which is all that a map of one person needs."""
    east = wrapped(lon - origin[1]) * np.cos(np.radians(origin[0]))
    return np.array([east, lat - origin[0]]) * KM_PER_DEGREE


def _draw_maps(axes: Any, known: np.ndarray, suspects: Sequence[_Suspect]) -> None:
    everything = np.hstack([suspect.km for suspect in suspects])
    low = np.minimum(known.min(axis=1), np.quantile(everything, 0.05, axis=1))
    high = np.maximum(known.max(axis=1), np.quantile(everything, 0.95, axis=1))
    (x, y), reach = (low + high) / 2, 0.58 * max((high - low).max(), 1)
    panels: list[Axes] = list(np.atleast_1d(axes))
    for ax, suspect in zip(panels, suspects, strict=True):
        colour = PROTECTED if suspect.is_right else NEUTRAL
        marks = suspect.km[:, :: suspect.km.shape[1] // _MOST_MARKS + 1]
        ax.scatter(
            marks[0],
            marks[1],
            s=45,
            color=colour,
            alpha=0.45,
            linewidths=0,
            label="candidate's records",
        )
        ax.scatter(known[0], known[1], s=45, color=EXPOSED, marker="x", label="known points")
        ax.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach), aspect="equal")
        ax.set(title=suspect.title, xlabel="km east")
    panels[0].set_ylabel("km north")
    handles = panels[0].get_legend_handles_labels()
    panels[0].figure.legend(*handles, loc="outside lower center", ncols=2)


def _verdict(scores: np.ndarray, right: np.ndarray) -> str:
    if not right.any():
        return f"is not among the first {len(scores)} candidates"
    score = scores[right][0]
    rank = int((scores > score).sum()) + 1
    return f"{'ties for' if (scores == score).sum() > 1 else 'is at'} rank {rank}"


def _changed(**arguments: tuple[Any, Any]) -> str:
    """The keyword arguments, given with their defaults, that a line of code has to spell out."""
    return "".join(f", {name}={now!r}" for name, (now, usual) in arguments.items() if now != usual)


def explorer(traces: pd.DataFrame, slot: Duration, cell: float, **columns: Hashable) -> Live:
    check_grid(slot, cell)
    records = read(traces, Columns(**columns))
    names: dict[str, Any] = columns
    typed_names = _changed(**{role: (name, role) for role, name in columns.items()})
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
        lat, lon = (seen[columns[axis]].to_numpy() for axis in ("lat", "lon"))
        origin = np.array([lat[0], lon[0]])
        listed = links.candidates[links.candidates["user"] == whom]
        right, scores = np.asarray(listed["candidate"] == whom, bool), listed["score"].to_numpy()
        suspects = []
        for rank, code in enumerate(positions(records.ids, listed["candidate"][:_SHOWN])):
            rows = records.user == code
            who = "the person" if right[rank] else "someone else"
            km = _km_from(origin, records.lat[rows], records.lon[rows])
            suspects.append(
                _Suspect(f"{rank + 1}: {who} (score {scores[rank]:.1f})", right[rank], km)
            )
        maps = functools.partial(_draw_maps, known=_km_from(origin, lat, lon), suspects=suspects)
        alt = "Maps of the known points over the records of each of the best candidates"
        watched = counted(len(people), "known person", "known people")
        return [
            f"The attack finds {percent(found)} of {watched}. "
            f"Person {person}'s own trace {_verdict(scores, right)}.",
            Chart(maps, alt, size=(9.5, 4.1), panels=len(suspects), raster=True),
        ]

    def code(person: int, method: str, points: int, delay: float, displacement: int) -> str:
        return (
            f"known = privnb.trajectory.simulate(traces, {points}, users={_WATCHED}, "
            f'delay="{delay:g}h", displacement={displacement}, seed=0{typed_names})\n'
            f'privnb.trajectory.link(known, traces, "{method}", seed=0{typed_grid}{typed_names})'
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

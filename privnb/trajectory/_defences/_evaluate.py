"""The strongest attack before and after a defence, beside what the defence cost."""

import functools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option, check_seed
from privnb._reporting._charts import EXPOSED, PROTECTED
from privnb._reporting._notices import percent, warn
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.trajectory._defences._utility import Utility, measure_utility
from privnb.trajectory._linkage._compare import bar_style
from privnb.trajectory._linkage._join import run_joins
from privnb.trajectory._linkage._link import METHODS, Linkage
from privnb.trajectory._linkage._simulate import draw_sightings
from privnb.trajectory._linkage._truth import KEEP_THE_IDS, Matches, as_matches, find_owners
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, check_grid
from privnb.trajectory._traces._records import Records, read, read_boxes, reading_notices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARELY = 0.75  # an attack that keeps this share of its success was barely hindered
_FEW = 0.05
_KNOWN_RECORDS, _KNOWN_PEOPLE = 8, 500  # of a simulated attacker


@dataclass(frozen=True, eq=False)
class Evaluation(Report):
    """The attack that finds most people after a defence, and the defence's ``utility``.

    ``method`` names that attack. ``before`` and ``after`` are its hit-precision at ``k``, and
    ``found_before`` and ``found_after`` the share of people whom it ranks first. ``attacks`` has
    these four for every attack that was tried, starting with that of ``link``.
    """

    method: str
    k: int
    before: float
    after: float
    found_before: float
    found_after: float
    utility: Utility
    notices: tuple[str, ...]
    attacks: pd.DataFrame
    _link_guesses: bool = False  # even before the defence

    @property
    def barely_helps(self) -> bool:
        """Whether this attack, or that of ``link``, keeps three quarters of its finds."""
        link = self.attacks.index[0]
        rows = self.attacks.loc[[self.method, link]].drop([link] if self._link_guesses else [])
        after, before = rows["found_after"], rows["found_before"]
        return bool(((after > 0) & (after >= _BARELY * before)).any())

    def _aggregates(self) -> Mapping[str, Any]:
        names = ("method", "k", "before", "after", "found_before", "found_after", "barely_helps")
        figures = {name: getattr(self, name) for name in names}
        figures["attacks"] = self.attacks.reset_index()
        return {**figures, **self.utility._aggregates(), "notices": self.notices}

    def _summary(self) -> Summary:
        if self.barely_helps:
            verdict = "The defence barely helps"
        elif self._link_guesses or self.found_before < _FEW:
            verdict = "The linking attack is too weak to test the defence"
        else:
            verdict = "The defence hinders this attack"
        attack = f"a {self.method}" if self.method not in METHODS else "the attack"
        found = self.attacks[["found_before", "found_after"]].map(percent)
        return Summary(
            "Defence evaluated",
            f"{verdict}: {attack} finds {percent(self.found_before)} of the known people "
            f"before, and {percent(self.found_after)} after.",
            exposed=True if self.found_after >= _FEW else None,
            facts={"Attack": self.method, **self.utility._facts()},
            tables={"People found": found.set_axis(["before", "after"], axis=1).reset_index()},
            advice=["An attacker who knows more, or a better attack, may find more people."],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        for shift, label, colour, hatch, values in (
            (-0.2, "before", EXPOSED, "//", (self.found_before, self.before)),
            (0.2, "after", PROTECTED, "", (self.found_after, self.after)),
        ):
            style = bar_style(colour, hatch)
            ax.bar_label(ax.bar([shift, 1 + shift], values, 0.38, label=label, **style), fmt="%.2f")
        ax.set_xticks([0, 1], ["share ranked first", f"hit-precision at {self.k}"])
        ax.set(title="The attack's success", ylim=(0, 1.1))
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _most_by_luck(watched: int, people: int) -> float:
    """Return the largest share of ``watched`` people that guessing could well find."""
    expected = watched / people
    return float(expected + 4 * expected**0.5) / watched


@about("after")
def evaluate(
    before: pd.DataFrame,
    after: pd.DataFrame,
    known: pd.DataFrame | None = None,
    truth: Matches | None = None,
    *,
    owners: Matches | None = None,
    method: str = "auto",
    k: int = 10,
    seed: int | None = None,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Evaluation:
    """Run the same attacks on the traces ``before`` a defence and on the release ``after`` it.

    One attack is ``link``. The others join on the nearest times and places, for an attacker who
    knows 8 of a person's records exactly. Attacks that fail do not show that a release is safe.

    Parameters
    ----------
    before, after
        The records, and their release with ``keep_ids=True``.
    known, truth
        What ``link``'s attacker knows, and who that is in ``before`` if the ids differ. By default,
        8 records each of up to 500 people, an hour late and 250 m off.
    owners
        From ``rotate_ids``, in place of the old ids. A person is found if any of their pieces is.
    method, k, seed, slot, cell
        As in ``link`` and ``Links.hit_precision``.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    Evaluation
        The strongest attack's success before and after, and the defence's cost.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(200, seed=1)
    >>> coarse = privnb.trajectory.coarsen(traces, slot="1h", cell=1000, keep_ids=True)
    >>> evaluate(traces, coarse, seed=1).barely_helps
    True
    """
    method, k = check_option(method, "method", METHODS), check_count(k, "k")
    columns, grid = TraceColumns(user, time, lat, lon), check_grid(slot, cell)
    rng = check_seed(seed)
    if known is None and truth is not None:
        raise InputError("truth describes the users of known. Pass known too, or leave truth out.")
    records = read(before, columns, "before")
    released = read(after, columns, "after")
    owner, boxes = find_owners(records.ids, released.ids, owners), read_boxes(after, released)
    cost, traceable = measure_utility(records, released, boxes, grid, owner)
    if not traceable:
        raise InputError(
            "The ids of after are not those of before, so every attack would seem to fail. "
            + KEEP_THE_IDS
        )
    tables, limits = {"before": records, "after": released}, []
    draw = functools.partial(draw_sightings, records, rng, _KNOWN_RECORDS, _KNOWN_PEOPLE)
    if known is None:
        seen = read(draw(pd.Timedelta(hours=1), 250).to_frame(), records.columns, "known")
        limits.append(
            "The attacker is simulated: 8 records a person, an hour late and 250 m off. Pass "
            "`known=` for another."
        )
    else:
        seen = read(known, columns, "known")
        tables = {"known": seen, **tables}
    matches = None if truth is None else as_matches(truth, "truth", seen.columns.user)
    exact = draw(pd.Timedelta(0), 0)
    limits.append("The joins are by an attacker who knows 8 of a person's records exactly.")
    if boxes:
        limits.append("A better attack may find one person in k: rely on k, not on this figure.")

    def link_to(table: Records, **ids: Any) -> dict[str, list[float]]:
        linkage = Linkage(seen, table, columns, grid, top=k, seed=seed)
        guesses, _ = linkage.attack(method)
        limits.extend(linkage.limits(method))
        return {method: [guesses.hit_precision(matches, top, **ids)[0] for top in (k, 1)]}

    was = link_to(records)
    was |= run_joins(exact, records, records, None, np.arange(len(records.ids)), k)
    # The defence may have left out every known person, which is no mistake in the ids.
    now = link_to(released, owners=owners, ids_checked=True)
    now |= run_joins(exact, records, released, boxes, owner, k)
    attacks = pd.DataFrame(
        [(was[name][0], now[name][0], was[name][1], now[name][1]) for name in was],
        pd.Index(list(was), name="attack"),
        ["before", "after", "found_before", "found_after"],
    )
    strongest = str(attacks["found_after"].round(9).idxmax())
    figures = attacks.loc[strongest].to_dict()
    # Ids that were shuffled look just like the old ones, and only boxes can prove whose they are.
    watched = len(seen.ids) if strongest == method else min(len(records.ids), _KNOWN_PEOPLE)
    lucky = _most_by_luck(watched, min(len(records.ids), len(released.ids)))
    if not boxes and figures["found_after"] <= lucky < figures["found_before"]:
        limits.insert(
            0,
            "After the defence the attack does no better than guessing. Renumbering the users has "
            "that effect too, and protects nobody: check that `after` has the ids of `before`.",
        )
    doubts = reading_notices(**tables)
    guesses = was[method][1] < np.clip(_most_by_luck(len(seen.ids), len(records.ids)), _FEW, 0.5)
    if guesses and known is not None:
        doubts.append(
            f"Even before the defence, the linking attack finds only {percent(was[method][1])}. If "
            "known has ids of its own, pass truth=, from each of them to their id in before."
        )
    warn(*doubts)
    notices = (*doubts, *dict.fromkeys(limits))
    figures |= {"utility": cost, "attacks": attacks, "_link_guesses": bool(guesses)}
    return Evaluation(strongest, k, notices=notices, **figures)

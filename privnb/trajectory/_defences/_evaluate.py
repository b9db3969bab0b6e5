"""The strongest attack before and after a defence, beside what the defence cost."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_count, check_option, check_seed
from privnb._reporting._charts import EXPOSED, PROTECTED
from privnb._reporting._notices import percent, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.trajectory._defences._utility import Utility, measure
from privnb.trajectory._display import bar_style
from privnb.trajectory._linkage._link import METHODS, Contest
from privnb.trajectory._linkage._simulate import observed
from privnb.trajectory._linkage._truth import Matches, as_matches
from privnb.trajectory._traces._grid import Duration, check_grid
from privnb.trajectory._traces._records import Columns, Records, read

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARELY = 0.75  # an attack that keeps this share of its success was barely hindered
_FEW = 0.05


@dataclass(frozen=True, eq=False)
class Evaluation(Report):
    """An attack's hit-precision at ``k``, ``before`` and ``after`` a defence; the share of people
    whom it ranks first, ``found_before`` and ``found_after``; and the defence's ``utility``."""

    method: str
    k: int
    before: float
    after: float
    found_before: float
    found_after: float
    utility: Utility
    notices: tuple[str, ...]

    @property
    def barely_helps(self) -> bool:
        """Whether the attack still finds at least three quarters of those whom it found before."""
        return self.found_after > 0 and self.found_after >= _BARELY * self.found_before

    def _aggregates(self) -> Mapping[str, Any]:
        names = ("method", "k", "before", "after", "found_before", "found_after", "barely_helps")
        figures = {name: getattr(self, name) for name in names}
        return {**figures, **self.utility._aggregates(), "notices": self.notices}

    def _summary(self) -> Summary:
        if self.barely_helps:
            verdict = "The defence barely helps"
        elif self.found_before < _FEW:
            verdict = "This attacker is too weak to test the defence"
        else:
            verdict = "The defence hinders this attack"
        return Summary(
            "Defence evaluated",
            f"{verdict}: the attack finds {percent(self.found_before)} of the known people "
            f"before, and {percent(self.found_after)} after.",
            exposed=True if self.found_after >= _FEW else None,
            facts={"Attack": self.method, **self.utility._facts()},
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


def _exact_times_notices(before: Records, after: Records) -> list[str]:
    """No attack of ``link`` reads times to the second, but a plain join on them can."""
    stamps = pd.DataFrame({"time": after.seconds, "user": after.user}).drop_duplicates()
    telling = stamps["time"].drop_duplicates(keep=False).isin(before.seconds).sum()
    if telling < _FEW * len(stamps):
        return []
    return [
        f"{percent(telling / len(stamps))} of released records keep an exact time that no "
        "other user has. An attacker who knows it needs only a join, which is not tried here."
    ]


def _by_chance(found: float, known: int, people: int) -> bool:
    """Whether guessing among ``people`` could well find this share of the ``known``."""
    expected = known / people
    return bool(found * known <= expected + 4 * expected**0.5)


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
    """Run the same attack on the traces ``before`` a defence and on the release ``after`` it.

    Without ``known``, the attacker is simulated: 8 records each of up to 500 people, an hour late
    and 250 m off. ``truth`` maps known users to those of ``before``, if their ids differ. The
    release must keep its ids (``keep_ids=True`` for ``kanon``) or come with the ``owners`` of
    ``rotate_ids``; a person is then found if any of their pieces is. One attack that fails does not
    show that a release is safe. See Wang et al. (2018) for hit-precision.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(200, seed=1)
    >>> coarse = privnb.trajectory.coarsen(traces, slot="1h", cell=1000)
    >>> evaluate(traces, coarse, seed=1).barely_helps
    True
    """
    method, k = check_option(method, "method", METHODS), check_count(k, "k")
    columns, grid, rng = Columns(user, time, lat, lon), check_grid(slot, cell), check_seed(seed)
    matches = None if truth is None else as_matches(truth, "truth", user)
    if known is None and truth is not None:
        raise InputError("truth describes the users of known. Pass known too, or leave truth out.")
    records = read(before, columns, "before")
    released = read(after, columns, "after")
    cost, traceable = measure(records, released, after, columns, grid, owners)
    if not traceable:
        raise InputError(
            "The ids of after are not those of before, so every attack would seem to fail. Use "
            "kanon(..., keep_ids=True), or rotate_ids(..., return_owners=True) and pass owners=."
        )
    doubts: list[str] = []
    limits = _exact_times_notices(records, released)
    if cost.boxes:
        limits.append(
            "The attack reads only the centres of boxes. One that reads their edges may find "
            "everyone's group, and so one person in k: rely on k, not on this figure."
        )
    if known is None:
        known = observed(records, rng, 8, 500, pd.Timedelta(hours=1), 250).to_frame(columns)
        limits.append(
            "The attacker is simulated: 8 records a person, an hour late and 250 m off. Pass "
            "`known=` for another."
        )
    results = []
    for release, pieces in ((before, None), (after, owners)):
        contest = Contest(known, release, columns, grid, top=k, seed=seed)
        links = contest.run(method)
        right = links._same_ids if matches is None else matches  # the ids were checked above
        credit, said = links._credit(right, k, pieces)
        results.append((credit, links._credit(right, 1, pieces)[0]))
        doubts = list(dict.fromkeys([*doubts, *contest.notices, *said]))
        limits = list(dict.fromkeys([*limits, *contest.limits(method)]))
    warn(*doubts)
    (was, found_was), (now, found_now) = results
    # Ids that were shuffled look just like the old ones, and only boxes can prove whose they are.
    sizes = len(links._known), min(len(records.ids), len(released.ids))
    if not cost.boxes and _by_chance(found_now, *sizes) and not _by_chance(found_was, *sizes):
        limits.insert(
            0,
            "After the defence the attack does no better than guessing. Renumbering the users has "
            "that effect too, and protects nobody: check that `after` has the ids of `before`.",
        )
    return Evaluation(method, k, was, now, found_was, found_now, cost, (*doubts, *limits))

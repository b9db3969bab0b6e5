"""Every attack on the same two data sets."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_count, check_option
from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED
from privnb._reporting._notices import percent, warn
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.trajectory._linkage._link import CLASSICS, METHODS, MIXTURES, Linkage
from privnb.trajectory._linkage._truth import Matches, as_matches
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, check_grid
from privnb.trajectory._traces._records import read

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FAMILIES = {
    "classic": (CLASSICS, NEUTRAL, ""),
    "allows for mismatch": (MIXTURES, PROTECTED, "//"),
    "learns the mismatch": (("auto",), EXPOSED, "xx"),
}


def bar_style(colour: str, hatch: str) -> dict[str, Any]:
    """Style a bar with a hatch, which tells bars apart where colour cannot."""
    return {"color": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}


@dataclass(frozen=True, eq=False)
class Comparison(Report):
    """By method, the ``hit_precision`` at ``k`` and the share of people ``found`` at rank 1."""

    k: int
    hit_precision: pd.Series
    found: pd.Series
    notices: tuple[str, ...]

    @property
    def best(self) -> str:
        """The method with the highest hit-precision."""
        return str(self.hit_precision[::-1].idxmax())

    def to_frame(self) -> pd.DataFrame:
        """One row for each method."""
        return pd.concat([self.hit_precision, self.found], axis=1)

    def _aggregates(self) -> Mapping[str, Any]:
        names = ("k", "best", "hit_precision", "found", "notices")
        return {name: getattr(self, name) for name in names}

    def _summary(self) -> Summary:
        ranked = self.hit_precision[::-1].sort_values(ascending=False, kind="stable")
        return Summary(
            "Linking attacks compared",
            f"The strongest attack, {self.best}, ranks the right trace first for "
            f"{percent(self.found[self.best])} of the known people.",
            exposed=True if self.found.max() > 0 else None,
            facts={
                method: f"hit-precision {score:.2f}, first for {percent(self.found[method])}"
                for method, score in ranked.head(5).items()
            },
            advice=["Judge a release by the strongest attack; `evaluate` measures a defence."],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        scores = self.hit_precision
        for label, (methods, colour, hatch) in _FAMILIES.items():
            at = [i for i, method in enumerate(scores.index) if method in methods]
            if at:
                bars = ax.bar(at, scores.iloc[at], label=label, **bar_style(colour, hatch))
                ax.bar_label(bars, fmt="%.2f", fontsize=7)
        ax.set_xticks(range(len(scores)), scores.index, fontsize=8)
        ax.set(ylabel=f"hit-precision at {self.k}", ylim=(0, 1.08))
        ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=8)


@about("release")
def compare(
    known: pd.DataFrame,
    release: pd.DataFrame,
    truth: Matches | None = None,
    *,
    methods: str | Iterable[str] | None = None,
    k: int = 10,
    pairs: Matches | None = None,
    order: int = 0,
    seed: int | None = None,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Comparison:
    """Run several attacks of ``link``, and measure each against the truth.

    With a few hundred known people, differences of about 0.02 are chance. See Wang et al. (2018).

    Parameters
    ----------
    known, release, pairs, order, seed, slot, cell
        As in ``link``.
    truth, k
        As in ``Links.hit_precision``.
    methods
        The attacks to run; by default, all twelve.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    Comparison
        Each attack's hit-precision, and the share of people that it ranks first.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(200, seed=1)
    >>> known = privnb.trajectory.simulate(traces, delay="2h", displacement=400, seed=1)
    >>> compare(known, traces, methods=["me", "hist", "auto"], seed=1).best
    'auto'
    """
    if methods is None:
        methods = METHODS
    elif isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    chosen = list(dict.fromkeys(check_option(each, "methods", METHODS) for each in methods))
    if not chosen:
        raise InputError("methods is empty. Name at least one, or leave it out to run them all.")
    k = check_count(k, "k")
    columns, grid = TraceColumns(user, time, lat, lon), check_grid(slot, cell)
    seen = read(known, columns, "known")
    matches = None if truth is None else as_matches(truth, "truth", seen.columns.user)
    linkage = Linkage(seen, release, columns, grid, top=k, pairs=pairs, order=order, seed=seed)
    rows, doubts, limits = [], [*linkage.notices], []
    with Progress("Comparing attacks", total=len(chosen)) as progress:
        for method in chosen:
            guesses, _ = linkage.attack(method)
            credit, said = guesses.hit_precision(matches, k)
            rows.append((credit, guesses.hit_precision(matches, 1)[0]))
            doubts += said
            limits += linkage.limits(method)
            progress.advance()
    warn(*dict.fromkeys(doubts))
    table = pd.DataFrame(rows, pd.Index(chosen, name="method"), ["hit_precision", "found"])
    notices = tuple(dict.fromkeys([*doubts, *limits]))
    return Comparison(k, table["hit_precision"], table["found"], notices)

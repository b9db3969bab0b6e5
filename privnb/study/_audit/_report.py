"""What the audit of a study says."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED
from privnb._reporting._notices import count_of, inflect, list_names, percent
from privnb._reporting._report import Report
from privnb._reporting._views import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARS = {
    "events": ("events alone", NEUTRAL, ""),
    "traits and events": ("traits and events", PROTECTED, "//"),
    "traits and dated events": ("and their dates", EXPOSED, "xx"),
}
_MOST_BARS = 6
_LIMITS = (
    "Histories are not anonymous, whatever these counts. Someone who knows more events, a rare "
    "one, an amount or the time between two can single out more people."
)


@dataclass(frozen=True, eq=False)
class StudyAudit(Report):
    """How many of a study's people are singled out: nobody else fits what is known of them.

    Attributes
    ----------
    by_traits, by_events, by_dated_events
        How many of the ``people`` are singled out by their traits, joined across tables; by those
        and ``knows`` of their events; and by those with the events' days.
    k
        The fewest people who share their traits.
    curve
        The counts for 0, 1, 2, ... known events, and for events without traits.
    by_table
        How many are singled out by the traits in each table alone.
    events, targets
        The rows that count as events, and the people who were tried. If a large study has fewer
        ``targets`` than people, the counts with events are estimated from them.
    traits, identifiers, texts
        The columns that were taken for traits, direct identifiers and free text.
    """

    people: int
    knows: int
    k: int
    by_traits: int
    by_events: int
    by_dated_events: int
    curve: pd.DataFrame
    by_table: dict[str, int]
    events: int
    targets: int
    traits: tuple[str, ...]
    identifiers: tuple[str, ...]
    texts: tuple[str, ...]
    notices: tuple[str, ...]
    _drawn: bool = False  # someone has more events than are known, so another draw would differ
    _of_release: bool = False

    def _roughly(self, count: int) -> str:
        by_chance = self._drawn or self.targets < self.people
        sure = not by_chance or count in (0, self.by_traits, self.people)
        return f"{count:,}" if sure else f"about {count:,}"

    def _aggregates(self) -> Mapping[str, Any]:
        figures = {f.name: getattr(self, f.name) for f in fields(self) if f.name[0] != "_"}
        return figures | {"curve": self.curve.reset_index()}

    def _headline(self) -> str:
        whole = f"of {count_of(self.people, 'person', 'people')}"
        first = f"{self.by_traits:,} {whole} {inflect(self.by_traits, 'is', 'are')} singled out"
        if self.by_dated_events == self.by_traits:
            return f"{first} by their traits."
        dated = "dated " if self.curve.shape[1] == len(_BARS) else ""
        return (
            f"{first} by their traits, and {self._roughly(self.by_dated_events)} by someone who "
            f"also knows {self.knows:,} of their {dated}events."
        )

    def _summary(self) -> Summary:
        def share(count: int) -> str:
            return f"{self._roughly(count)} ({percent(count / max(self.people, 1))})"

        facts: dict[str, Any] = {"Singled out by traits": share(self.by_traits)}
        if len(self.by_table) > 1:
            facts["By one table's traits, at most"] = share(max(self.by_table.values()))
        if self.events and self.knows:
            events = count_of(self.knows, "event")
            facts[f"By traits and {events}"] = share(self.by_events)
            if self.curve.shape[1] == len(_BARS):
                facts[f"By traits and {events} with dates"] = share(self.by_dated_events)
            facts[f"By {events} alone, without dates"] = share(int(self.curve["events"].iloc[-1]))
        facts["Fewest people with the same traits"] = self.k
        for title, names in (
            ("Traits", self.traits),
            ("Direct identifiers", self.identifiers),
            ("Free text", self.texts),
        ):
            facts[title] = list_names(names, 6).replace("'", "") or "none found"
        named = bool(self.identifiers or self.texts)
        advice = (
            "Release it with `study.anonymize(5, key)`. That drops identifiers and free text, "
            "makes each person share their traits with four others, and moves the dates. `key` is "
            "a secret that you make once, with `secrets.token_hex(32)`."
        )
        estimate = f"The counts with events are estimated from {self.targets:,} people."
        return Summary(
            title="Study audit",
            headline=self._headline(),
            exposed=True if self.by_dated_events or named else None,
            facts=facts,
            advice=[advice] if self.by_traits or (named and not self._of_release) else [],
            notices=[_LIMITS, *([estimate] if self.targets < self.people else []), *self.notices],
        )

    def _draw(self, ax: "Axes") -> None:
        shares = 100 * self.curve / max(self.people, 1)
        if len(shares) > _MOST_BARS:
            shares = pd.concat([shares[: _MOST_BARS - 1], shares[-1:]])
        width = 0.8 / shares.shape[1]
        for at, (name, values) in enumerate(shares.items()):
            label, colour, hatch = _BARS[str(name)]
            places = [place - 0.4 + (at + 0.5) * width for place in range(len(shares))]
            ax.bar(places, values, width, label=label, color=colour, hatch=hatch, edgecolor="white")
        ax.set_xticks(range(len(shares)), map(str, shares.index))
        ax.set(xlabel="Events that the attacker knows", ylabel="People singled out, %")
        ax.set_ylim(0, 100)
        ax.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=3, columnspacing=1)

"""The result of ``membership_attack``."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._reporting._membership import (
    FALSE_ALARMS,
    Membership,
    draw_membership,
    membership_facts,
)
from privnb._reporting._notices import count_of
from privnb._reporting._report import Report
from privnb._reporting._views import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class MembershipAttack(Report):
    """How well a model's answers tell its training rows from others.

    ``auc`` is how often the attack ranks a member above an outsider, and ``found`` the share of
    members that it names at 1% false alarms. ``membership`` has their intervals and the curve.
    ``record_risk`` gives each member's row the share of outsiders that rank below it, so that 0.5
    is chance and those above 0.99 are the ones found. ``members`` and ``outsiders`` count people.

    ``stored_rows`` names the estimators that hold training rows outright, with how many. ``leaks``
    is the verdict. It is None if the rows given cannot settle it, and ``doubt`` then says why.
    ``on_copy`` says that the outsiders could not serve, so the figures are those of a copy of the
    model that was fitted to a random part of its training rows.
    """

    membership: Membership
    record_risk: pd.Series
    stored_rows: Mapping[str, int]
    leaks: bool | None
    doubt: str | None
    model: str
    attack: str
    on_copy: bool
    members: int
    outsiders: int
    person: Hashable | None
    advice: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def auc(self) -> float:
        return self.membership.auc

    @property
    def found(self) -> float:
        return self.membership.found

    def _aggregates(self) -> Mapping[str, Any]:
        figures = ("auc", "low", "high", "found", "found_low", "found_high")
        return {
            **{name: getattr(self.membership, name) for name in figures},
            **{k: v for k, v in vars(self).items() if k not in ("membership", "record_risk")},
        }

    def _attack_sentence(self) -> str:
        if self.doubt:
            return self.doubt
        attack = self.membership
        found, low, high = (
            round(share * self.members)
            for share in (attack.found, attack.found_low, attack.found_high)
        )
        by_row = self.members == len(self.record_risk)
        whole = f"{self.members:,} {'training rows' if by_row else 'people in the training data'}"
        guess = f"Guessing would name {FALSE_ALARMS * self.members:,.0f}."
        if not attack.beats_chance:
            return (
                f"These attacks cannot tell the {self.members:,} members from outsiders. They name "
                f"{found:,} ({low:,} to {high:,}) along with {FALSE_ALARMS:.0%} of outsiders. "
                f"{guess}"
            )
        return (
            f"An attacker can confirm {found:,} of {whole} ({low:,} to {high:,}) while wrongly "
            f"naming {FALSE_ALARMS:.0%} of outsiders. {guess}"
        )

    def _summary(self) -> Summary:
        headline = self._attack_sentence()
        if self.stored_rows:
            held = count_of(max(self.stored_rows.values()), "training row")
            headline = (
                f"The model holds at least {held} outright, in {' and '.join(self.stored_rows)}: "
                "whoever gets the object can read them. From its answers alone, "
                f"{headline[0].lower()}{headline[1:]}"
            )
        facts: dict[str, Any] = {**membership_facts(self.membership)}
        facts |= {"Model": f"A copy of the {self.model}" if self.on_copy else self.model}
        facts |= {"Members": self.members, "Outsiders": self.outsiders}
        return Summary(
            "Membership attack",
            headline,
            exposed=self.leaks or None,
            facts=facts | {"Attack": self.attack},
            advice=self.advice,
            notices=[
                *self.notices,
                "Ranges are 95% intervals. The attacker knows a person's row and sees the model's "
                "answers. A failed attack proves nothing: one who reads the fitted object may do "
                "better.",
            ],
        )

    def _draw(self, ax: "Axes") -> None:
        draw_membership(ax, self.membership, "Who was in the training data?")

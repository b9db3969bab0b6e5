"""The result of the attack on a published table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from privnb._reporting._notices import count_of
from privnb._reporting._views import Summary
from privnb.table._attacks._crosstab._deductions import BOUNDS, CHAIN, ELSEWHERE, SUBTRACTION
from privnb.table._attacks._results import AttackReport, Bars

_WAYS = {
    ELSEWHERE: "shown in another table",
    SUBTRACTION: "from one total",
    CHAIN: "from a chain of totals",
    BOUNDS: "from the bounds together",
}


@dataclass(frozen=True, eq=False)
class CrosstabAttack(AttackReport):
    """The result of `crosstab_attack`.

    Attributes
    ----------
    intervals : a row for each hidden cell: the ``by`` columns; ``low`` and ``high``, with
        ``sum_low`` and ``sum_high`` if there are sums; ``how`` it is worked back, or ``""``;
        ``by_rule``, its value if only a reader who knows ``rule`` gets it; and ``lone_member``, how
        many further cells its only member would learn, if it has just one.
    recovered : how many of the ``hidden`` cells have only one possible count, or sum.
    how : those by ``"subtraction"`` from one total, by a ``"chain"`` of totals, by the
        ``"bounds"`` together, and from ``"another table"`` that shows them.
    narrowed : how many others the totals or marks show to be under ``threshold``.
    recovered_by_rule : how many more a reader gets who knows that ``rule`` holds, which the table
        allows but does not state.
    lone_members : how many hidden cells would tell their only member another.
    exact : False if some reasoning was too costly, so that more may be deducible.
    """

    intervals: pd.DataFrame
    by: tuple[Hashable, ...]
    cells: int
    hidden: int
    recovered: int
    how: Mapping[str, int]
    narrowed: int
    threshold: int
    recovered_by_rule: int
    rule: str
    lone_members: int
    exact: bool
    notices: tuple[str, ...]

    def _aggregates(self) -> Mapping[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "intervals"}

    def _bars(self) -> Bars:
        counts = {_WAYS[way]: n for way, n in self.how.items() if n or way != ELSEWHERE}
        if self.recovered_by_rule:
            counts["from knowing the rule"] = self.recovered_by_rule
        counts[f"known to be under {self.threshold}"] = self.narrowed
        rest = {"still hidden": self.hidden - sum(counts.values())}
        return Bars(counts | rest, list(counts), "Hidden cells, by what gives them away")

    def _verdict(self) -> tuple[str, bool | None]:
        cells = count_of(self.hidden, "hidden cell")
        if self.recovered:
            return f"{self.recovered:,} of {cells} can be worked back exactly.", True
        if not self.hidden:
            return "The table hides no cell, so there is nothing to work back.", None
        if self.recovered_by_rule:
            who = f"a reader who knows that {self.rule}"
            return f"{self.recovered_by_rule:,} of {cells} can be worked back by {who}.", None
        if self.narrowed:
            small = f"{self.narrowed:,} of {cells} to be under {self.threshold}"
            return f"No cell can be worked back exactly, but the table shows {small}.", None
        if not self.exact:
            return f"The attack is incomplete. So far it worked back 0 of {cells}.", None
        return f"0 of {cells} can be worked back from what is published here.", False

    def _summary(self) -> Summary:
        headline, exposed = self._verdict()
        facts = {"Cells": self.cells, "Hidden": self.hidden, "Worked back": self.recovered}
        facts |= {f"Worked back {_WAYS[way]}": n for way, n in self.how.items() if n}
        if self.how[ELSEWHERE]:
            facts["Shown in another table"] = facts.pop(f"Worked back {_WAYS[ELSEWHERE]}")
        if self.recovered_by_rule:
            facts["Others worked back by knowing the rule"] = self.recovered_by_rule
        facts[f"Others known to be under {self.threshold}"] = self.narrowed
        advice, notices = [], list(self.notices)
        if self.hidden:
            advice.append("`.intervals` lists each hidden cell, with its least and most value.")
        if self.recovered or self.narrowed or self.recovered_by_rule:
            advice.append(
                "Make the table from the rows with `df.priv.crosstab(by)`, which hides enough "
                "further cells, all under one mark."
            )
        if self.recovered and self.recovered_by_rule:
            more = f"{self.recovered_by_rule:,} more"
            notices.insert(0, f"A reader who knows that {self.rule} works back {more}.")
        if self.lone_members:
            notices.append(
                f"{count_of(self.lone_members, 'hidden cell')} may hold just one person who, "
                "knowing that, could work out another. See `lone_member` in `.intervals`."
            )
        return Summary("Crosstab attack", headline, exposed, facts, advice=advice, notices=notices)

"""A release together with what was found out about it, so that the two are never mixed up."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from privnb import table
from privnb._reporting._notices import collected_notices, count_of
from privnb.widgets._variable import keywords_code


class Analysis(NamedTuple):
    """What to compare: with no ``outcome``, only means, shares and correlations."""

    outcome: Hashable | None = None
    predictors: tuple[Hashable, ...] = ()


def _term(name: Hashable) -> str:
    text = str(name)
    return text if text.isidentifier() else f'Q("{text}")' if "`" in text else f"`{text}`"


def _has_many_classes(column: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(column)
    return kind in ("string", "categorical", "mixed", "mixed-integer") and column.nunique() > 2


@dataclass(eq=False)
class CandidateRelease:
    """``raw`` is the table that it was made from, with the columns that the user dropped."""

    call: str
    raw: pd.DataFrame
    release: table.Release
    attack: table.LinkageAttack
    html: str
    comparisons: dict[Analysis, table.AnalysisComparison] = field(default_factory=dict)

    def _arguments(self, analysis: Analysis) -> tuple[list[Hashable] | None, dict[str, Any]]:
        """The raw columns to compare, or None for all, and the keywords of ``compare``."""
        release, (outcome, predictors) = self.release, analysis
        options: dict[str, Any] = {"person": False if release.person is None else release.person}
        if outcome is None:
            return None, options
        if not _has_many_classes(self.raw[outcome]):
            formula = f"{_term(outcome)} ~ {' + '.join(map(_term, predictors))}"
            return None, {"formula": formula, **options}
        # A classifier learns from every column that it is given.
        needed = [outcome, *predictors, release.weights, release.household, release.person]
        return [name for name in self.raw if name in needed], {"target": outcome, **options}

    def compare(self, analysis: Analysis) -> table.AnalysisComparison:
        if analysis not in self.comparisons:
            columns, options = self._arguments(analysis)
            raw = self.raw if columns is None else self.raw[columns]
            with collected_notices():  # the comparison carries them
                self.comparisons[analysis] = table.compare(raw, self.release, **options)
        return self.comparisons[analysis]

    def compare_code(self, analysis: Analysis, raw: str) -> str:
        columns, options = self._arguments(analysis)
        frame = raw if columns is None else f"{raw}[{columns!r}]"
        return f"comparison = {frame}.priv.compare(release{keywords_code(options)})"

    @property
    def description(self) -> str:
        rows = count_of(len(self.release.data), "row")
        return f"{rows}, {self.release.guarantee}, with the attack and the cost to an analysis"

    def results(self) -> list[Any]:
        """For a dossier: every comparison that was made, or else that of means and shares."""
        comparisons = list(self.comparisons.values()) or [self.compare(Analysis())]
        return [self.release, self.attack, *comparisons]

"""The workbench's linkage attack on the table and on its release, counted in people."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from privnb import table
from privnb._data._people import NOBODY, with_blanks_apart
from privnb._reporting._notices import count_of, percent
from privnb._reporting._views import table_html
from privnb.widgets._workbench._people import unused_identifier

_PEOPLE_KNOWN = 500


class Attacker:
    """Knows the columns ``qi`` of some of the people, in every row of theirs."""

    def __init__(self, df: pd.DataFrame, qi: list[Hashable], people: np.ndarray | None) -> None:
        self._qi, self._key = qi, unused_identifier(df, "person")
        targets = np.arange(len(df)) if people is None else with_blanks_apart(people)
        chosen = np.random.default_rng(0).permutation(np.unique(targets))[:_PEOPLE_KNOWN]
        known = np.flatnonzero(np.isin(targets, chosen))
        self._targets, self._count = targets[known], len(chosen)
        self._known = self._with_key(df.iloc[known], self._targets)
        rows, person = (df, False) if people is None else (self._with_key(df, people), self._key)
        self._before = self._figures(
            table.linkage_attack(rows, self._known, qi, person=person, means=False)
        )

    def _with_key(self, rows: pd.DataFrame, people: np.ndarray) -> pd.DataFrame:
        ids = pd.arrays.IntegerArray(people.astype(np.int64), people == NOBODY)
        columns = {at: rows[name].reset_index(drop=True) for at, name in enumerate(self._qi)}
        return pd.DataFrame(columns | {len(columns): ids}).set_axis(
            pd.Index([*self._qi, self._key], tupleize_cols=False), axis=1
        )

    def _figures(self, attack: table.LinkageAttack) -> list[str]:
        """Those who are found, and the chance of a right guess from each one's rarest row."""
        candidates = attack.candidates.where(attack.candidates > 0)
        chances = (1 / candidates).groupby(self._targets).max()
        bound = "at most " if attack.inexact else ""  # the nearest rows may be somebody else's
        return [f"{attack.singled_out:,}", bound + percent(chances.sum() / self._count)]

    def attack(self, release: table.Release) -> table.LinkageAttack:
        known = self._known
        person: bool | None = False
        if release.person is not None:  # the release knows its people, under this name
            known, person = known.rename(columns={self._key: release.person}), None
        # Labels are true, so whoever they do not cover was left out.
        means = release.method in ("mdav", "cells") or release.output == "typed"
        return table.linkage_attack(release, known, self._qi, person=person, means=means)

    def html(self, release: table.Release, attack: table.LinkageAttack) -> str:
        before, after = release.before, release.after
        outcome = self._figures(attack)
        labels = ["Found by a join", "Chance that a guess is right"]
        lines: list[tuple[str, ...]] = list(zip(labels, self._before, outcome, strict=True))
        if before.sensitive:
            label = "Secret revealed (of all)"
            lines.append((label, f"{before.homogeneous:,}", f"{after.homogeneous:,}"))
        if before.unlisted:
            label = "Unique with 'as is' (of all)"
            lines.append((label, *(f"{each.uniques_with_unlisted:,}" for each in (before, after))))
        if release.household is not None:
            label = "Households unique (of all)"
            lines.append((label, *(f"{each.unique_households:,}" for each in (before, after))))
        whom = "all" if self._count == before.people else f"{self._count:,} of the"
        caption = f"An attacker who knows {whom} {count_of(before.people, 'person', 'people')}"
        return table_html(pd.DataFrame(lines, columns=["", "Before", "After"]), caption)

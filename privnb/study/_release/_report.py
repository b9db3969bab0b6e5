"""The report of a study's release: its tables and figures, with their views."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._io._saving import PathLike, as_path, note_saved
from privnb._reporting._charts import EXPOSED, PROTECTED
from privnb._reporting._notices import count_of, percent
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.study._audit._report import StudyAudit
from privnb.study._release._cohorts import Turnover
from privnb.study._release._keyed import unseal
from privnb.study._release._stored._folder import read_sealed, write_folder
from privnb.study._release._stored._lineage import Lineage
from privnb.study._release._stored._neighbours import check_target
from privnb.study._release._stored._recipient import write_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REPORTS = (".html", ".htm", ".json")
_TREATED = {
    "token": "tokens",
    "trait": "generalised together",
    "date": "moved",
    "code": "rare ones pooled",
    "measure": "kept",
    "redacted": "redacted",
    "detail": "kept in rows that k people use",
    "empty": "blank already",
    "dropped": "dropped",
}
_FILES = (".csv", ".tsv", ".xlsx", ".parquet", ".zip", ".gz")


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyRelease(CheckedRelease[StudyAudit]):
    """A study's tables that passed their check, and how exposed people's histories still are.

    Share ``tables``, or the folder that ``save`` writes. The rest of this report describes the
    input too.

    Attributes
    ----------
    tables
        The released tables, by name.
    before, after
        Audits of the study and of the release.
    columns
        A row for each column of the input: its ``treatment``, and the cells ``hidden`` in it.
    dictionary
        What each released column means, for the recipient.
    number
        1 for a first release, and one more for each that follows with ``previous=``.
    turnover
        How many people are ``returning`` or ``new``; how many are left out, as ``waiting`` for a
        class or ``withheld`` from one that is too small; and how many have ``left`` the study.
    """

    tables: dict[str, pd.DataFrame]
    columns: pd.DataFrame
    dictionary: pd.DataFrame
    number: int
    turnover: Turnover
    _sealed: bytes = field(repr=False)
    _lineage: Lineage = field(repr=False)
    _person: dict[str, str | bool] = field(repr=False)  # as ``Study`` takes it
    _people: dict[str, np.ndarray | None] = field(repr=False)  # each row's, as a number
    _unchanged_traits: frozenset[tuple[str, str]] = field(repr=False)

    @property
    def people(self) -> int:
        """How many people are in the release."""
        return self.turnover.returning + self.turnover.new

    @staticmethod
    def _was_made_with(folder: Path, secret: bytes) -> bool:
        return unseal(read_sealed(folder), secret) is not None

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the release to a new folder, whole or not at all.

        The folder gets a CSV file for each table, a note for the recipient, a data dictionary,
        and what ``previous=`` will need, encrypted. It never gets the secret key, or this report.
        It is refused beside the folder of a release that it would undo: one with the same secret
        key and people, from which it does not continue.

        Parameters
        ----------
        path
            A folder that does not exist yet. A name that ends in ``.html`` or ``.json`` saves
            the report instead.
        overwrite
            Lets a report replace a file. A folder is never replaced.
        """
        target = as_path(path)
        if target.suffix.lower() in _REPORTS:
            super().save(target, overwrite=overwrite)
        else:
            self._save_data(target)

    def _save_data(self, path: Path) -> None:
        if path.suffix.lower() in _FILES:
            raise InputError(
                f"A study is saved as a folder of tables, not as {path.name!r}. Use "
                f".save({str(path.with_suffix(''))!r})."
            )
        check_target(path, self._lineage)
        about = {"person": self._person, "lineage": self._lineage.to_json()}
        note = write_note(self.tables, self.k, self.number)
        write_folder(path, self.tables, self.dictionary, note, self._sealed, about)
        if self._was_edited():  # then no dossier may vouch for these files
            return
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            note_saved(self, file, within=path)

    def _checked_tables(self) -> list[pd.DataFrame]:
        return [*self.tables.values()]

    def _published_data(self) -> Any:
        raise InputError(
            "This call takes one table, and a study's release has several. Pass one of them, as "
            f"release.tables[{next(iter(self.tables))!r}]."
        )

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            **super()._aggregates(),
            "number": self.number,
            "people": self.people,
            **asdict(self.turnover),
            "rows": {name: len(table) for name, table in self.tables.items()},
            "columns": self.columns,
        }

    def _exposure(self) -> pd.DataFrame:
        """How many people are singled out, by what the attacker knows."""
        events = count_of(self.after.knows, "event")
        counts = {"traits": (self.before.by_traits, self.after.by_traits)}
        if self.after.events:
            counts[f"traits and {events}"] = self.before.by_events, self.after.by_events
        return pd.DataFrame(counts, index=["before", "after"]).T

    def _headline(self) -> str:
        people = count_of(self.people, "person", "people")
        others = count_of(self.k - 1, "other")
        traits = f"{people}, each with the same traits as at least {others}."
        if self.k == 1:
            traits = f"With k=1, the traits of these {people} are not protected."
        if not self.after.events:
            return traits
        return (
            f"{traits} Someone who also knows {self.after.knows} of their events can single out "
            f"{self.after._roughly(self.after.by_events)}."
        )

    def _summary(self) -> Summary:
        turnover = self.turnover
        facts: dict[str, Any] = {
            f"Singled out by {known}": (
                f"{self.before._roughly(before)} before, {self.after._roughly(after)} after"
            )
            for known, (before, after) in self._exposure().iterrows()
        }
        facts["Rows"] = f"{sum(map(len, self.tables.values())):,} in " + count_of(
            len(self.tables), "table"
        )
        hidden = self.columns.groupby("treatment")["hidden"].sum()
        if "code" in hidden:
            facts["Cells pooled as (rare)"] = hidden["code"]
        if self.number > 1:
            facts["Returning people"] = turnover.returning
            facts["New people"] = turnover.new
            facts["Withheld, as their class shrank"] = turnover.withheld
            if turnover.waiting:
                facts["New, but waiting for a class"] = turnover.waiting
            facts["Gone since the last release"] = turnover.left
        listed = self.columns.groupby(["table", "treatment"], sort=False)["column"].agg(", ".join)
        columns = listed.rename("columns").reset_index()
        columns["table"] = columns["table"].mask(columns["table"].duplicated(), "")
        columns["treatment"] = columns["treatment"].map(_TREATED)
        advice = [
            'Write it with `.save("folder")`, and keep that folder and the secret key. Next time '
            'pass `previous="folder"`, since two releases made afresh undo each other.'
        ]
        if self.number == 1:
            advice.append(
                f"If people will leave between releases, make this one with k={self.k + 2} and the "
                f"next with k={self.k}. Far fewer are then withheld."
            )
        return Summary(
            title="Study release" + (f" {self.number}" if self.number > 1 else ""),
            headline=self._headline(),
            exposed=True if self.after.by_events or self.after.by_traits else None,
            facts=facts,
            tables={"What became of each column": columns},
            advice=advice,
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        counts = self._exposure()
        for shift, audit, name, colour, hatch in (
            (-0.2, self.before, "before", EXPOSED, "//"),
            (0.2, self.after, "after", PROTECTED, ""),
        ):
            shares = counts[name] / max(audit.people, 1)
            places = [at + shift for at in range(len(counts))]
            bars = ax.bar(places, shares, 0.4, color=colour, hatch=hatch, label=name)
            ax.bar_label(bars, [percent(share) for share in shares], padding=2, fontsize=8)
        ax.set_xticks(range(len(counts)), counts.index)
        ax.set(
            ylim=(0, 1.3), yticks=[], xlabel="What the attacker knows", title="People singled out"
        )
        ax.spines["left"].set_visible(False)
        ax.legend(loc="upper center", ncols=2, borderaxespad=0)

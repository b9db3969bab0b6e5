"""The report of a study's release: its tables and figures, with their views."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._io._saving import PathLike, as_path
from privnb._reporting._charts import PROTECTED, short_labels
from privnb._reporting._notices import count_of, percent
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.study._release._cohorts import Turnover
from privnb.study._release._stored._folder import write_folder
from privnb.study._release._stored._recipient import write_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REPORTS = (".html", ".htm", ".json")
_FILES = (".csv", ".tsv", ".xlsx", ".parquet", ".zip", ".gz")


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyRelease(CheckedRelease[Any]):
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

    @property
    def people(self) -> int:
        """How many people are in the release."""
        return self.turnover.returning + self.turnover.new

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the release to a new folder, whole or not at all.

        The folder gets a CSV file for each table, a note for the recipient, a data dictionary,
        and what ``previous=`` will need, encrypted. It never gets the key, or this report.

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
        note = write_note(self.tables, self.k, self.number)
        write_folder(path, self.tables, self.dictionary, note, self._sealed)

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

    def _summary(self) -> Summary:
        return Summary(
            title="Study release",
            headline=f"{count_of(self.people, 'person', 'people')} in classes of {self.k} or more.",
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        shares = self.columns.nlargest(10, "hidden")[::-1]
        bars = ax.barh(range(len(shares)), shares["hidden"], color=PROTECTED)
        ax.bar_label(bars, [percent(share) for share in shares["hidden"]], padding=2, fontsize=8)
        ax.set_yticks(range(len(shares)), short_labels(shares["column"]))

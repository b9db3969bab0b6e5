"""The base of table and graph releases."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd

from privnb._reporting._made import as_made, note_made
from privnb._reporting._report import Report
from privnb.errors import InputError

_Audit = TypeVar("_Audit", bound=Report)


class CheckedData(Report):
    """A result that hands tables to the user, who could edit them after their check."""

    def _checked_tables(self) -> Iterable[pd.DataFrame]:
        """The tables, each of which went through ``note_made``."""
        return ()

    def _was_edited(self) -> bool:
        return any(as_made(table) is None for table in self._checked_tables())

    def __getstate__(self) -> tuple[dict[str, Any], bool]:
        return vars(self), self._was_edited()

    def __setstate__(self, state: tuple[dict[str, Any], bool]) -> None:
        """A copy or a pickle is as good as its original was."""
        fields, edited = state
        vars(self).update(fields)
        for table in () if edited else self._checked_tables():
            note_made(table)


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedRelease(CheckedData, Generic[_Audit]):
    """Data that passed the check of its guarantee, with audits from ``before`` and ``after``."""

    k: int
    method: str
    before: _Audit
    after: _Audit
    notices: tuple[str, ...]

    @abstractmethod
    def _published_data(self) -> Any:
        """Return the one thing that may be shared: the released table or graph."""

    @abstractmethod
    def _save_data(self, path: Path) -> None:
        """Write what may be shared, in the format that ``path`` names."""

    def _repeats_people(self) -> bool:
        return False

    def _aggregates(self) -> Mapping[str, Any]:
        return {name: getattr(self, name) for name in ("k", "method", "before", "after", "notices")}


def unwrap_release(data: Any) -> Any:
    """Return the table or graph of a release, and anything else as it is."""
    return data._published_data() if isinstance(data, CheckedRelease) else data


def unwrap_with_person(data: Any, person: Any) -> Any:
    """Unwrap for a call that counts people by ``person=``, which a release may have dropped."""
    if isinstance(data, CheckedRelease) and person is None and data._repeats_people():
        raise InputError(
            "People have several rows in this release, so a row is not a person. Use the table "
            "that it was made from, or name the column that says whose row it is with person=, "
            "or pass person=False to protect single rows."
        )
    return unwrap_release(data)

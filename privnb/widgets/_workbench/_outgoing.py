"""What has been saved of these people, and whether one more file may go out beside it."""

import json
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd

from privnb import table
from privnb._io._saving import write_text
from privnb._reporting._notices import list_names, warn
from privnb.errors import InputError
from privnb.widgets._files import SavedFiles, report_path

_RECORD = ".privnb-saved.json"
_VERSION = 1
_WITHDRAW = "nobody will get the earlier files: delete them"
_BOTH_ROWS = "Two releases of rows can be combined to single people out"
_BOTH_TABLES = "Two sets of tables can give each other's hidden cells back"


def _texts(names: Iterable[Hashable]) -> list[str]:
    return list(dict.fromkeys(map(str, names)))


class Footprint(NamedTuple):
    """Which columns a saved file tells of. It holds their names and no cell.

    ``shown`` has the columns of each table, or the one list of the rows'. ``withheld`` has those
    that the file does not tell in full, which another file could.
    """

    is_rows: bool
    shown: list[list[str]]
    withheld: list[str]

    @classmethod
    def of_rows(cls, release: table.Release) -> "Footprint":
        exact = [*release.after.sensitive, *release.after.unlisted]
        exact += [name for name, loss in release.loss_by_column.items() if loss == 0]
        if len(release.suppressed):
            exact = []
        blurred = (name for name in release.data if name not in exact)
        return cls(True, [_texts(release.data)], _texts(blurred))

    @classmethod
    def of_tables(cls, tables: list[list[Hashable]], *, hides_cells: bool) -> "Footprint":
        hidden = (name for each in tables for name in each if hides_cells)
        return cls(False, [*map(_texts, tables)], _texts(hidden))

    def clash(self, other: "Footprint") -> str:
        """Why the two files may not both go out, or nothing if they may."""
        if self.is_rows == other.is_rows:
            return _BOTH_ROWS if self.is_rows else _BOTH_TABLES
        rows, tables = (self, other) if self.is_rows else (other, self)
        if common := [name for name in tables.withheld if name in rows.shown[0]]:
            return (
                f"Counting the rows by {list_names(common)} can give the tables' hidden cells back"
            )
        # If one crowd alone mixes the sexes, a table of sex by diagnosis tells who in it has which.
        for columns in tables.shown:
            common = [name for name in columns if name in rows.shown[0]]
            if len(common) > 1 and {*common} & {*rows.withheld}:
                return f"A table of {list_names(common)} can undo what the rows blur"
        return ""


class _SavedFile(NamedTuple):
    source: list[str]  # the columns of the table that it was made from
    footprint: Footprint


class Outgoing:
    """Lets files be saved only if all of them can go out together, also after a restart.

    ``files`` are those of the tabs that save rows and tables, and of their reports.
    """

    def __init__(self, df: pd.DataFrame) -> None:
        self.files: list[SavedFiles] = []
        self.withdraw = widgets.Checkbox(description=_WITHDRAW, indent=False)
        self.withdraw.layout = widgets.Layout(width="auto", display="none")
        self._folder = Path.cwd()  # a later change of folder must not lead to a new record
        self._source = _texts(df.columns)
        # Kept here too, in case the record cannot be written or another workbench rewrites it.
        self._own: dict[str, tuple[_SavedFile, Any]] = {}
        self._asked_about: list[str] = []

    def reset(self) -> None:
        """A tick is for one file only."""
        self.withdraw.value, self.withdraw.layout.display = False, "none"

    def saved(self) -> list[Any]:
        return [content for _, content in self._own.values()]

    def _read(self) -> dict[str, _SavedFile]:
        try:
            record = json.loads((self._folder / _RECORD).read_text(encoding="utf-8"))
            if record["version"] == _VERSION:
                files = record["files"].items()
                return {name: _SavedFile(each[0], Footprint(*each[1])) for name, each in files}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, AttributeError, TypeError, LookupError):
            pass
        raise InputError(
            f"Not saved: {_RECORD!r}, which lists what was saved from this folder, is damaged or "
            "from a newer privnb. Delete it if none of that was about these people."
        )

    def _may_be_these_people(self, source: list[str]) -> bool:
        """A table stays the same one when a few columns are added, or many dropped."""
        return 2 * len({*source} & {*self._source}) > min(len(source), len(self._source))

    def _clashes(self, content: Any, footprint: Footprint) -> dict[str, str]:
        """By earlier file, why it may not go out with this one."""
        own = {name: file for name, (file, _) in self._own.items()}
        copies = [name for name, (_, held) in self._own.items() if held is content]
        reasons = {
            name: footprint.clash(file.footprint)
            for name, file in (self._read() | own).items()
            if name not in copies and self._may_be_these_people(file.source)
        }
        return {name: reason for name, reason in reasons.items() if reason}

    def _refuse(self, clashes: dict[str, str], footprint: Footprint) -> None:
        reasons = list(dict.fromkeys(clashes.values()))
        if {*reasons} & {_BOTH_ROWS, _BOTH_TABLES}:
            otherwise = "share no more, or use 'Publish statistics'"
        elif footprint.is_rows:
            otherwise = "choose 'drop it' for the tables' columns"
        else:
            otherwise = "let the recipient count the rows, or use 'Publish statistics'"
        self._asked_about = list(clashes)
        self.withdraw.value, self.withdraw.layout.display = False, None
        raise InputError(
            f"Not saved: these people were saved before, to {list_names(list(clashes))}. "
            f"{'. '.join(reasons)}. If nobody has had that, or it is of other people, tick "
            f"{_WITHDRAW!r} and save again. Otherwise, {otherwise}."
        )

    def _name(self, path: Path) -> str:
        path, folder = path.resolve(), self._folder.resolve()
        return str(path.relative_to(folder) if path.is_relative_to(folder) else path)

    def _remember(self, name: str, file: _SavedFile, withdrawn: list[str]) -> None:
        record = {each: held for each, held in self._read().items() if each not in withdrawn}
        if record.get(name, file) != file:  # moved away, perhaps to its recipient
            record[f"{name} (earlier file {len(record)})"] = record[name]
        stored = {"version": _VERSION, "files": record | {name: file}}
        try:
            write_text(self._folder / _RECORD, json.dumps(stored) + "\n")
        except InputError:
            warn("This folder cannot be written to, so a later workbench will not know of this.")

    def _delete(self, names: list[str]) -> str:
        """Delete those that this workbench wrote and nobody has edited, with their reports."""
        paths = {name: self._folder / name for name in names}
        deleted = [
            name for name, path in paths.items() if any(each.delete(path) for each in self.files)
        ]
        for name in deleted:
            for each in self.files:
                each.delete(report_path(paths[name]))
        said = f" Deleted {list_names(deleted)}." if deleted else ""
        if left := [name for name, path in paths.items() if path.exists()]:
            said += f" Delete {list_names(left)} yourself, unless that is of other people."
        return said

    def save(
        self, path: Path, content: Any, footprint: Footprint, write: Callable[[], None]
    ) -> str:
        """Write, unless an earlier file forbids it. Says what became of withdrawn files."""
        clashes = self._clashes(content, footprint)
        if clashes and not (self.withdraw.value and list(clashes) == self._asked_about):
            self._refuse(clashes, footprint)
        write()
        self.reset()
        name, file = self._name(path), _SavedFile(self._source, footprint)
        self._own = {each: held for each, held in self._own.items() if each not in clashes}
        self._own[name] = file, content
        self._remember(name, file, list(clashes))
        return self._delete([each for each in clashes if each != name])

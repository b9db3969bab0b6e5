"""The files that one workbench has saved, which are the only ones that it may replace."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from privnb._io._saving import as_path
from privnb.errors import InputError

_REPORT_ENDINGS = (".html", ".htm", ".json")


def table_path(typed: str) -> Path:
    path = as_path(typed.strip())
    if path.suffix.lower() in ("", *_REPORT_ENDINGS):
        raise InputError("Type a file name that ends in .csv, .tsv, .xlsx or .parquet.")
    return path


def report_path(rows: Path) -> Path:
    """Name the report of a file of rows. Each has its own, as a.csv and a.xlsx may differ.

    >>> report_path(Path("a.csv")).name, report_path(Path("a.xlsx")).name
    ('a-report.html', 'a.xlsx-report.html')
    """
    return rows.with_name(f"{rows.name.removesuffix('.csv')}-report.html")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


class SavedFiles:
    """Stricter than ``Report.save``, which replaces any result that privnb has saved."""

    def __init__(self) -> None:
        self._saved: dict[Path, tuple[tuple[int, int], Any]] = {}

    def content(self, path: Path) -> Any:
        """Return what was saved at ``path``, if it is still there as it was; or else None."""
        stamp, content = self._saved.get(path.resolve(), (None, None))
        return content if path.is_file() and stamp == _stamp(path) else None

    def intact(self) -> dict[Path, Any]:
        """The files that are still as they were saved, with what each holds."""
        return {path: held for path in self._saved if (held := self.content(path)) is not None}

    def altered(self) -> list[Path]:
        return [path for path in self._saved if self.content(path) is None]

    def is_foreign(self, path: Path) -> bool:
        return path.exists() and self.content(path) is None

    def refuse_foreign(self, path: Path) -> None:
        """Never write over a file from elsewhere or an edited one: it may be the raw data."""
        if self.is_foreign(path):
            raise InputError(f"{str(path)!r} exists already and was left alone. Type a new name.")

    def save(self, path: Path, content: Any, write: Callable[[Path], None]) -> None:
        self.refuse_foreign(path)
        write(path)
        self._saved[path.resolve()] = _stamp(path), content

    def delete(self, path: Path) -> bool:
        """Forget a file, and delete it if it is still as it was saved. Says whether it was."""
        if is_intact := self.content(path) is not None:
            path.unlink()
        self._saved.pop(path.resolve(), None)
        return is_intact

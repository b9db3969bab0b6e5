"""What was done with a table from this folder, which a restart of the kernel must not forget."""

import json
from pathlib import Path

import pandas as pd

from privnb._io._saving import write_text


class FolderRecord:
    """A hidden file beside the notebook: for each file that was used, the columns of its tables."""

    def __init__(self, name: str, df: pd.DataFrame) -> None:
        self._path = Path.cwd() / name  # a later change of folder must not lead to a new record
        self._columns = sorted(map(str, df.columns))

    def read(self) -> dict[str, list[list[str]]]:
        try:
            record = json.loads(self._path.read_text(encoding="utf-8"))
            return {name: list(tables) for name, tables in record.items()}
        except (OSError, ValueError, AttributeError, TypeError):
            return {}

    def own(self) -> list[str]:
        """The files of tables with this one's columns, the latest last."""
        return [name for name, tables in self.read().items() if self._columns in tables]

    def add(self, name: str) -> None:
        record = self.read()
        tables = [each for each in record.pop(name, []) if each != self._columns]
        record[name] = [*tables, self._columns]
        write_text(self._path, json.dumps(record) + "\n")

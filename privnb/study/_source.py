"""A study's tables as they were read, before anything is guessed of them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from privnb._checks import check_option
from privnb._io._saving import PathLike, as_path
from privnb.study._release._stored._reading_back import OWN_FILES, read_back, read_stated
from privnb.study._structure._find import find_schema
from privnb.study._structure._schema import Schema
from privnb.study._structure._tables import choose_tables, read_parts

Readable: TypeAlias = Mapping[str, pd.DataFrame | PathLike] | pd.DataFrame | PathLike


class StudySource:
    """Tables that are read once, so that `Study` can be tried on them with several corrections.

    Parameters
    ----------
    tables
        As for `Study`. A file of a folder that cannot be read is refused only by `Study`.

    Attributes
    ----------
    given
        What was passed.
    path : Path or None
        The folder or file that was read, in full.
    tables : dict
        Each table's frame, or None if it could not be read. Where two files hold a table of the
        same name, each goes by its file.
    names : dict
        What a study calls each of those.

    Examples
    --------
    >>> import privnb
    >>> source = StudySource(privnb.datasets.hospital(100))
    >>> list(privnb.Study(source, leave_out="diagnoses").person)
    ['patients', 'visits']
    """

    def __init__(self, tables: Readable) -> None:
        self.given = tables
        self.path: Path | None = None
        if isinstance(tables, str | os.PathLike):
            self.path = as_path(tables).resolve()
        self._stated = read_stated(tables)
        self._parts, self._notices = read_parts(tables, OWN_FILES if self._stated else ())
        self.tables = {label: part.table for label, part in self._parts.items()}
        files = self._stated.files.items() if self._stated else ()
        saved = {file.removesuffix(".csv"): table for table, file in files}
        self.names = {label: saved.get(part.name, part.name) for label, part in self._parts.items()}

    def _find_schema(self, person: Any, roles: Any, leave_out: Any, dayfirst: Any) -> Schema:
        tables, notices = choose_tables(self._parts, self._notices, leave_out)
        if dayfirst is not None:
            check_option(dayfirst, "dayfirst", (False, True))
            notices = [notice for notice in notices if "Pass dayfirst=True or" not in notice]
        if self._stated:
            return read_back(self._stated, tables, notices, person, roles, dayfirst)
        return find_schema(tables, notices, person, roles, dayfirst)

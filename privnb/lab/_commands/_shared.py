"""What the commands share: exit statuses, notes, and the options for columns and reading."""

import argparse
import io
import sys
from collections.abc import Container, Hashable, Iterable
from contextlib import AbstractContextManager, nullcontext, redirect_stderr
from typing import Any, TypeAlias

import pandas as pd

import privnb
from privnb._reporting._notices import collected_notices
from privnb.lab._commands._wording import in_options

PASSED, FAILED, ERROR, INTERRUPTED = 0, 1, 2, 130
COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
_READING = ("sep", "encoding", "sheet", "decimal", "dayfirst", "header")

Commands: TypeAlias = "argparse._SubParsersAction[Any]"


def tell(message: str) -> None:
    print(f"privnb: {in_options(message)}", file=sys.stderr)


def no_progress_in_logs() -> AbstractContextManager[object]:
    """Drop the progress line unless there is a terminal to redraw it on."""
    return nullcontext() if sys.stderr.isatty() else redirect_stderr(io.StringIO())


def add_command(
    commands: Commands, name: str, summary: str, **more: Any
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=summary, allow_abbrev=False, **more
    )
    return parser


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the data (each is detected if left out)")
    group.add_argument("--sep", type=lambda sep: sep.replace(r"\t", "\t"), metavar="CHARACTER")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--sheet", metavar="NAME")
    group.add_argument("--decimal", metavar="CHARACTER")
    group.add_argument("--dayfirst", action=argparse.BooleanOptionalAction)
    group.add_argument("--header", type=int, metavar="ROW", help="from 1, or 0 if there is none")


def reading_arguments(options: argparse.Namespace) -> dict[str, Any]:
    how = {name: getattr(options, name) for name in _READING}
    return how | {"header": False} if how["header"] == 0 else how


def read_table(path: str, options: argparse.Namespace) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the table, and the arguments with which it was read."""
    how = reading_arguments(options)
    with collected_notices() as notices:
        table = privnb.read(path, **how)
    for notice in notices:
        tell(f"note: {notice}")
    return table, how


def names_of(table: pd.DataFrame) -> dict[str, Hashable]:
    """Each column by the text that is typed for it."""
    return {str(name): name for name in table.columns}


def split_names(known: Container[str], typed: Iterable[str]) -> list[str]:
    """Names as typed, apart or joined by commas. A name that holds a comma stays whole."""
    return [part for each in typed for part in ([each] if each in known else each.split(","))]


def named_columns(known: dict[str, Hashable], typed: list[str] | None) -> list[Hashable] | None:
    return None if typed is None else [known.get(name, name) for name in split_names(known, typed)]

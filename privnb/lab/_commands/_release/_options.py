"""The options of ``privnb release``."""

import argparse
from typing import Any

from privnb.errors import InputError
from privnb.lab._commands._shared import COLUMNS, add_reading_options

DEFAULT_K = 5
FOR_TABLES = ("qi", "sensitive", "keep", "l", "t", "typed", "weights", "no_weights", "household")
FOR_STUDIES = ("role", "redact", "nobody", "previous")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="FILE_OR_FOLDER", help="a table, or a folder or workbook of linked ones")
    add(
        *("-o", "--output"),
        metavar="FOLDER",
        help="where the series is kept, the same every month (default: NAME-releases, beside "
        "the input)",
    )
    add("-k", "--k", type=int, help=f"the fewest people alike (default: {DEFAULT_K}, or as before)")
    add("--purpose", metavar="TEXT", help="why the data is shared, for the dossier")
    add("--recipient", metavar="TEXT", help="who gets it, for the dossier")
    add(
        "--key-file",
        metavar="FILE",
        help="holds the secret key (default: PRIVNB_KEY, or else a new one in ~/.privnb/keys)",
    )
    add("--person", **COLUMNS, help="says whose row it is; TABLE.COLUMN in linked tables")
    add("--drop", **COLUMNS, help="leave these out")
    add(
        "--histories",
        action=argparse.BooleanOptionalAction,
        help="release one table as linked tables are, with a token for each person (default: if "
        "people have several rows)",
    )
    add("--new-series", action="store_true", help="start one, though a similar one is nearby")

    add = parser.add_argument_group("one table, without histories").add_argument
    add("--qi", **COLUMNS, help="what an attacker may know (default: every column)")
    add("--sensitive", **COLUMNS, help="release as they are, protected by -l or -t")
    add("--keep", **COLUMNS, help="release as they are, unread")
    add("-l", "--l", type=int, help="the fewest sensitive values in a class")
    add("-t", "--t", type=float, help="the furthest that a class's values are from the table's")
    add("--typed", action="store_true", help="write numbers and dates, not ranges")
    add("--weights", metavar="COLUMN", help="the column of survey weights")
    add("--no-weights", action="store_true", help="take no column for weights")
    add("--household", metavar="COLUMN", help="the column that housemates share")
    add("--no-person", action="store_true", help="no column says whose row it is")
    add("--all-new", action="store_true", help="nobody in this file is in an earlier release")

    add = parser.add_argument_group("linked tables, or histories").add_argument
    add(
        "--role",
        nargs="+",
        action="extend",
        metavar="TABLE.COLUMN=ROLE",
        help="identifier, key, trait, date, code, measure or text, where the guess is wrong",
    )
    add("--redact", **COLUMNS, help="free text to release redacted")
    add(
        "--nobody",
        nargs="+",
        action="extend",
        metavar="TABLE",
        help="tables that are about no person",
    )
    add("--previous", metavar="FOLDER", help="a release saved from Python, to start from")
    add_reading_options(parser)


def options_given(options: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of ``names`` that were typed, as they are spelt, with their values."""
    values = {f"--{name.replace('_', '-')}": getattr(options, name) for name in names}
    return {name: each for name, each in values.items() if each is not None and each is not False}


def shaping_options(options: argparse.Namespace) -> dict[str, Any]:
    """The options that decide what is released."""
    names = ("k", "person", "no_person", "drop", "role", "redact", "nobody", *FOR_TABLES)
    return options_given(options, names)


def refuse_contradictions(options: argparse.Namespace) -> None:
    for name in ("person", "weights"):
        if getattr(options, name) and getattr(options, f"no_{name}"):
            raise InputError(f"--{name} contradicts --no-{name}. Give one of them.")

"""The options of ``privnb release``."""

import argparse
from typing import Any

from privnb._checks import check_count
from privnb.errors import InputError
from privnb.lab._commands._shared import COLUMNS, add_reading_options

DEFAULT_K = 5
_BLURRING = ("qi", "sensitive", "keep", "l", "t", "typed", "weights", "no_weights", "household")
FOR_TABLES = (*_BLURRING, "no_person", "all_new", "skip_returning")
FOR_STUDIES = ("histories", "previous", "role", "redact", "nobody")
_SHAPING = ("k", "person", "no_person", "drop", "histories", "role", "redact", "nobody", *_BLURRING)
# Not --qi, --sensitive or --keep: whoever takes one off the line expects less to be released.
_LASTING = (("k",), ("person", "no_person"), ("weights", "no_weights"), ("household",), ("typed",))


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
    add("--new-series", action="store_true", help="start one, though a similar one is nearby")

    add = parser.add_argument_group("one table").add_argument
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
    add(
        "--skip-returning",
        action="store_true",
        help="leave out new and changed rows of people who are in an earlier release",
    )
    add("--all-new", action="store_true", help="nobody in this file is in an earlier release")

    add = parser.add_argument_group("linked tables").add_argument
    add(
        "--histories",
        action="store_true",
        help="release one table as linked tables are: each person's events are kept under a "
        "token, and are not anonymous",
    )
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


def _given(options: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in names}
    return {name: each for name, each in values.items() if each is not None and each is not False}


def first_typed(options: argparse.Namespace, names: tuple[str, ...]) -> str | None:
    """The first of ``names`` that was typed, as it is spelt."""
    return next((f"--{name.replace('_', '-')}" for name in _given(options, names)), None)


def shaping_options(options: argparse.Namespace) -> dict[str, Any]:
    """The options that decide what is released."""
    return _given(options, _SHAPING)


def fill_in(options: argparse.Namespace, earlier: dict[str, Any]) -> None:
    """Give the options that were left out their values of last time, so that releases stack."""
    for names in _LASTING:
        if not _given(options, names):
            vars(options).update({name: earlier[name] for name in names if name in earlier})
    options.k = check_count(DEFAULT_K if options.k is None else options.k, "-k")


def refuse_contradictions(options: argparse.Namespace) -> None:
    for name in ("person", "weights"):
        if getattr(options, name) and getattr(options, f"no_{name}"):
            raise InputError(f"--{name} contradicts --no-{name}. Give one of them.")

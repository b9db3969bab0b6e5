"""The ``privnb`` command. It exits with 0 if all is well, 1 if a check fails and 2 on an error."""

import argparse
import io
import json
import os
import sys
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

import privnb
from privnb._checks import check_count
from privnb._io._saving import as_path, sparing_data, write_text
from privnb._reporting._notices import collected_notices, count_of, list_names
from privnb._reporting._views import as_page
from privnb.errors import InputError, PrivnbError
from privnb.lab import _notebooks
from privnb.lab._lessons import FOLDER, copy_lessons, find_lesson
from privnb.lab._scrub._readable import cells_with_pictures, places
from privnb.lab._scrub._search import LeakFinder
from privnb.lab._scrub._spellings import file_spellings

_PASSED, _FAILED, _ERROR, _INTERRUPTED = 0, 1, 2, 130
_FORMAT_OF_SUFFIX = {".txt": "text", ".json": "json", ".html": "html", ".htm": "html"}
_READING = ("sep", "encoding", "sheet", "decimal", "dayfirst", "header")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a column name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, others = parser.parse_known_args(argv)
    if others and options.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(others)}")
    try:
        if options.command == "lab":
            return _lab(options, others)
        return _audit(options) if options.command == "audit" else _scrub(options)
    except PrivnbError as error:
        _tell(f"error: {error}")
        return _ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED


def _tell(message: str) -> None:
    print(f"privnb: {message}", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="privnb",
        description="A privacy workbench for JupyterLab.",
        epilog="Exit status: 0 if all is well, 1 if a check fails, 2 on an error.",
    )
    parser.add_argument("--version", action="version", version=f"privnb {privnb.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False, **more
        )

    lab = command(
        "lab",
        f"Copy the lessons to {FOLDER}/, never over your edits, and open JupyterLab.",
        usage="privnb lab [LESSON] [--dir FOLDER] [--copy-only] [JupyterLab's options]",
        epilog="LESSON is a name, part of a name or a number; 3 is the first of the thirties. "
        "The default is 00-start.",
    )
    lab.add_argument(
        *("--dir", "--notebook-dir", "--ServerApp.root_dir"),
        default=".",
        metavar="FOLDER",
        help="the folder to work in (default: this one)",
    )
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")

    audit = command("audit", "Say who can be singled out in a data file.")
    audit.add_argument("file", metavar="FILE")
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    audit.add_argument("--qi", **columns, help="what an attacker may know (default: guessed)")
    audit.add_argument("--sensitive", **columns, help="what an attacker wants to learn")
    whose = audit.add_mutually_exclusive_group()
    whose.add_argument("--person", metavar="COLUMN", help="the column that says whose row it is")
    whose.add_argument("--no-person", action="store_true", help="count each row as a person")
    audit.add_argument("-k", "--k", type=int, help="count people in smaller classes (default: 5)")
    audit.add_argument("--min-k", type=int, metavar="K", help="exit with 1 if a class is smaller")
    audit.add_argument("--population", type=int, metavar="N", help="how many the file samples from")
    audit.add_argument("--weights", metavar="COLUMN", help="the column of survey weights")
    audit.add_argument("--household", metavar="COLUMN", help="the column that housemates share")
    audit.add_argument("--format", choices=["text", "json", "html"], help="default: text")
    audit.add_argument("-o", "--output", metavar="FILE", help="write to a .txt, .json or .html")
    audit.add_argument("--overwrite", action="store_true", help="replace FILE, whatever it is")
    _add_reading_options(audit)

    scrub = command("scrub", "Remove outputs, execution counts and widget state from notebooks.")
    scrub.add_argument("notebooks", nargs="+", metavar="NOTEBOOK", help="a notebook or a folder")
    scrub.add_argument(
        "--check",
        action="store_true",
        help="change nothing; exit with 1 if there is anything to remove or, with --against, "
        "if values from the data are found",
    )
    scrub.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="DATA",
        help="say which cells hold values from this data file (may be repeated)",
    )
    _add_reading_options(scrub)
    return parser


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the data (each is detected if left out)")
    group.add_argument("--sep", type=lambda sep: sep.replace(r"\t", "\t"), metavar="CHARACTER")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--sheet", metavar="NAME")
    group.add_argument("--decimal", metavar="CHARACTER")
    group.add_argument("--dayfirst", action=argparse.BooleanOptionalAction)
    group.add_argument("--header", type=int, metavar="ROW", help="from 1, or 0 if there is none")


def _read(path: str, options: argparse.Namespace) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the table, and the arguments with which it was read."""
    how = {name: getattr(options, name) for name in _READING}
    if how["header"] == 0:
        how["header"] = False
    with collected_notices() as notices:
        table = privnb.read(path, **how)
    for notice in notices:
        _tell(f"note: {notice}")
    return table, how


def _split_lesson(arguments: list[str]) -> tuple[str, list[str]]:
    """The lesson, wherever it stands, and JupyterLab's options with their values."""
    from jupyterlab.labapp import LabApp

    lessons: list[str] = []
    options: list[str] = []
    wants_value = False
    for word in arguments:
        is_option = word.startswith("-")
        (options if is_option or wants_value else lessons).append(word)
        wants_value = is_option and "=" not in word and word.lstrip("-") not in LabApp.flags
    if len(lessons) > 1:
        raise InputError(f"Name one lesson, not {list_names(lessons)}. A folder goes after --dir.")
    return find_lesson(lessons[0] if lessons else "00-start"), options


def _lab(options: argparse.Namespace, arguments: list[str]) -> int:
    lesson, others = _split_lesson(arguments)
    top = as_path(options.dir).resolve()
    written = copy_lessons(top / FOLDER)
    _tell(f"the lessons are in {top / FOLDER} ({len(written)} newly copied).")
    if options.copy_only:
        return _PASSED

    from privnb.lab._server import Lab

    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in others:
        others.append("--allow-root")
    if not any("default_url" in option for option in others):
        others.append(f"--LabApp.default_url=/lab/tree/{FOLDER}/{quote(lesson)}")
    Lab.launch_instance([f"--ServerApp.root_dir={top}", *others])
    return _PASSED


def _columns(known: dict[str, Hashable], typed: list[str] | None) -> list[Hashable] | None:
    """Names as typed, apart or joined by commas. A name that holds a comma stays whole."""
    if typed is None:
        return None
    names = [part for each in typed for part in ([each] if each in known else each.split(","))]
    return [known.get(name, name) for name in names]


def _format(options: argparse.Namespace) -> str:
    """Choose the report's format, before the work, and refuse to put it over a data file."""
    if options.output is None:
        return str(options.format or "text")
    output = as_path(options.output)
    if output.resolve() == as_path(options.file).resolve():
        raise InputError("--output names the data file. Choose another name.")
    if output.suffix.lower() not in _FORMAT_OF_SUFFIX:
        raise InputError(
            f"--output takes a name that ends in one of {list_names(_FORMAT_OF_SUFFIX)}."
        )
    return str(options.format or _FORMAT_OF_SUFFIX[output.suffix.lower()])


def _audit(options: argparse.Namespace) -> int:
    kind = _format(options)
    least = 1 if options.min_k is None else check_count(options.min_k, "--min-k")
    table, _ = _read(options.file, options)
    known = {str(name): name for name in table.columns}
    report = privnb.table.audit(
        table,
        _columns(known, options.qi),
        sensitive=_columns(known, options.sensitive),
        person=False if options.no_person else known.get(options.person, options.person),
        k=(options.min_k or 5) if options.k is None else options.k,
        population=options.population,
        weights=known.get(options.weights, options.weights),
        household=known.get(options.household, options.household),
    )
    if kind == "html":
        # Character references, so that the page is right in any console's encoding.
        page = as_page("Privacy audit", report._repr_html_())
        text = page.encode("ascii", "xmlcharrefreplace").decode()
    else:
        text = f"{json.dumps(report.to_dict(), indent=2) if kind == 'json' else repr(report)}\n"
    if options.output is None:
        print(text, end="")
    else:
        output = as_path(options.output)
        with sparing_data(output, report, options.overwrite, "--overwrite"):
            write_text(output, text)
    if report.k < least:
        _tell(f"the smallest class has {count_of(report.k, 'person', 'people')}, not {least}.")
        return _FAILED
    if options.min_k and report.identifiers:
        _tell(
            f"note: --min-k is met, but {list_names(report.identifiers)} may name people outright."
        )
    return _PASSED


def _notebook_paths(names: list[str]) -> Iterator[Path]:
    for path in map(as_path, names):
        if not path.is_dir():
            yield path
            continue
        for found in sorted(path.rglob("*.ipynb")):
            # Hidden folders, such as .venv, hold other people's notebooks. Checkpoints are ours.
            folders = set(found.relative_to(path).parts[:-1]) - {".ipynb_checkpoints"}
            if found.is_file() and not any(folder.startswith(".") for folder in folders):
                yield found


def _finder(path: str, options: argparse.Namespace) -> LeakFinder:
    table, how = _read(path, options)
    roles = privnb.table.roles(table)["role"]
    table, spellings = file_spellings(as_path(path), table, how)
    return LeakFinder(table, list(roles.index[roles == "identifier"]), spellings)


def _scrub(options: argparse.Namespace) -> int:
    paths = list(dict.fromkeys(_notebook_paths(options.notebooks)))
    if not paths:
        raise InputError(
            f"There are no notebooks in {list_names(options.notebooks)}. Check the name."
        )
    finders = {data: _finder(data, options) for data in options.against}
    status = _PASSED
    for path in paths:
        try:
            status = max(status, _scrub_one(path, finders, options.check))
        except InputError as error:
            _tell(f"error: {error}")
            status = _ERROR
    return status


def _scrub_one(path: Path, finders: dict[str, LeakFinder], check: bool) -> int:
    checkpoint = _notebooks.checkpoint_of(path)
    if not check:
        removed = _notebooks.scrub_file(path)
        print(f"{path}: removed {', '.join(removed)}." if removed else f"{path}: no outputs.")
        if checkpoint.is_file() and (removed := _notebooks.scrub_file(checkpoint)):
            print(f"{checkpoint}: removed {', '.join(removed)}.")
    notebook = _notebooks.load(path)
    lines, failed = [], False
    if check and not finders:
        held = ", ".join(_notebooks.scrub(notebook))
        failed = bool(held)
        lines.append(f"holds {held}." if held else "no outputs.")
    searched = list(places(notebook)) if finders else []
    for data, finder in finders.items():
        leaks = [
            f"{place.name} holds values of {list_names(columns)} from {data}."
            for place in searched
            if (columns := finder.columns_in(place.text))
        ]
        failed = failed or bool(leaks)
        lines += leaks or [f"found no values from {data}."]
    for place in searched:
        if place.has_unsearchable_file:
            failed = True
            lines.append(f"{place.name} holds a file that cannot be searched. Remove it.")
    notes = _notebooks.cautions(notebook)
    if _notebooks.holds_outputs(checkpoint):
        notes.append(f"the copy in {checkpoint} has outputs. Scrub or delete it too.")
    if pictured := cells_with_pictures(notebook):
        cells = "cells" if len(pictured) > 1 else "cell"
        notes.append(f"pictures cannot be searched. Look at {cells} {list_names(pictured)}.")
    for line in [*lines, *(f"note: {note}" for note in notes)]:
        print(f"{path}: {line}")
    return _FAILED if failed else _PASSED

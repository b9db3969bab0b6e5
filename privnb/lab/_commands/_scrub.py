"""``privnb scrub``: remove outputs from notebooks, or look for data in them."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import privnb
from privnb._io._saving import as_path
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.lab import _notebooks
from privnb.lab._commands._shared import (
    ERROR,
    FAILED,
    PASSED,
    Commands,
    add_command,
    add_reading_options,
    read_table,
    tell,
)
from privnb.lab._scrub._readable import cells_with_pictures, places
from privnb.lab._scrub._search import LeakFinder
from privnb.lab._scrub._spellings import file_spellings


def add_parser(commands: Commands) -> None:
    scrub = add_command(
        commands, "scrub", "Remove outputs, execution counts and widget state from notebooks."
    )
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
    add_reading_options(scrub)
    scrub.set_defaults(run=run)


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
    table, how = read_table(path, options)
    roles = privnb.table.roles(table)["role"]
    table, spellings = file_spellings(as_path(path), table, how)
    return LeakFinder(table, list(roles.index[roles == "identifier"]), spellings)


def run(options: argparse.Namespace) -> int:
    paths = list(dict.fromkeys(_notebook_paths(options.notebooks)))
    if not paths:
        raise InputError(
            f"There are no notebooks in {list_names(options.notebooks)}. Check the name."
        )
    finders = {data: _finder(data, options) for data in options.against}
    status = PASSED
    for path in paths:
        try:
            status = max(status, _scrub_one(path, finders, options.check))
        except InputError as error:
            tell(f"error: {error}")
            status = ERROR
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
    return FAILED if failed else PASSED

"""``privnb lab``: copy the lessons and start JupyterLab."""

import argparse
import os
from urllib.parse import quote

from privnb._io._saving import as_path
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.lab._commands._shared import (
    PASSED,
    Commands,
    add_command,
    tell,
)
from privnb.lab._lessons import FOLDER, copy_lessons, find_lesson
from privnb.lab._warm_up import compiling_in_background


def add_parser(commands: Commands) -> None:
    lab = add_command(
        commands,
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
    lab.set_defaults(run=run)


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


def run(options: argparse.Namespace) -> int:
    lesson, others = _split_lesson(options.others)
    top = as_path(options.dir).resolve()
    written = copy_lessons(top / FOLDER)
    tell(f"the lessons are in {top / FOLDER} ({len(written)} newly copied).")
    if options.copy_only:
        return PASSED

    from privnb.lab._server import Lab

    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in others:
        others.append("--allow-root")
    if not any("default_url" in option for option in others):
        others.append(f"--LabApp.default_url=/lab/tree/{FOLDER}/{quote(lesson)}")
    with compiling_in_background():
        Lab.launch_instance([f"--ServerApp.root_dir={top}", *others])
    return PASSED

"""The folder of a series: a numbered folder for each run, with what the next run must know."""

import glob
import json
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._io._saving import new_folder, write_text
from privnb.errors import InputError

SHARED, DOSSIER, RECORD = "to-share", "dossier.html", "record"
MANIFEST = "about/release.json"  # all that a study's ``previous=`` reads
_RECORD_FILE = f"{RECORD}/privnb-run.json"
_LATEST = ".latest"  # names the last run, and stays when a job hands over all that it can see
_VERSION = 1
_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)
_DATED = re.compile(
    rf"(?i)(^\d\d?$|[\d_.-]*(19|20)\d\d[\d_.q-]*|(?<![a-z])({_MONTHS})(?![a-z])\d*)+"
)


@dataclass(frozen=True)
class Record:
    """What a run leaves for the next. It holds no cell, and not the key."""

    histories: bool
    tables: list[str]
    columns: list[str]
    options: dict[str, Any]
    key_check: str
    key_file: str | None
    memory: dict[str, Any]
    version: int = _VERSION


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _runs_in(series: Path) -> list[Path]:
    runs = [
        each
        for each in series.iterdir()
        if re.fullmatch("[0-9]{3,}", each.name)
        and any((each / part).exists() for part in (SHARED, DOSSIER, _RECORD_FILE))
    ]
    return sorted(runs, key=lambda each: int(each.name))


def _refuse_missing_run(series: Path, runs: list[Path]) -> None:
    latest = series / _LATEST
    name = latest.read_text("ascii", errors="replace").strip() if latest.exists() else ""
    if name.isdecimal() and int(name) > (int(runs[-1].name) if runs else 0):
        raise InputError(
            f"{quoted(series / name)} is gone, and a release that does not build on it would undo "
            f"it. Put it back: only its {SHARED} folder and dossier may be moved. If nobody has "
            f"seen it, delete {quoted(latest)} too."
        )


def last_run(series: Path) -> Run | None:
    try:
        runs = _runs_in(series) if series.exists() else []
        _refuse_missing_run(series, runs)
    except OSError as error:
        raise InputError(
            f"{quoted(series)} cannot be read as a folder: {error.strerror}. Name another with -o."
        ) from None
    if not runs:
        return None
    try:
        saved = json.loads((runs[-1] / _RECORD_FILE).read_bytes())
        if saved["version"] <= _VERSION:
            return Run(runs[-1], Record(**saved))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{quoted(runs[-1] / _RECORD_FILE)} is missing or damaged, so a new release could undo "
            "the earlier ones. Restore it from a backup."
        ) from None
    raise InputError(f"{quoted(runs[-1])} was written by a newer privnb. Upgrade privnb.")


def next_folder(series: Path, last: Run | None) -> Path:
    return series / f"{int(last.folder.name) + 1 if last else 1:03}"


@contextmanager
def new_run(folder: Path, record: Record) -> Iterator[Path]:
    """Give a draft for the release and its dossier. With their record, they appear all at once."""
    series = folder.parent
    is_first = not series.exists()
    try:
        series.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make {quoted(series)}: {error.strerror}. Name another folder with -o."
        ) from None
    try:
        with new_folder(folder) as draft:
            yield draft
            (draft / RECORD).mkdir()
            write_text(draft / _RECORD_FILE, json.dumps(asdict(record), indent=2) + "\n")
            if record.histories:  # a copy, so that the release may be moved to its recipient
                (draft / RECORD / MANIFEST).parent.mkdir()
                shutil.copyfile(draft / SHARED / MANIFEST, draft / RECORD / MANIFEST)
            rivals = [each for each in series.glob(f".privnb-*{draft.suffix}") if each.is_dir()]
    except InputError:
        if not (folder / _RECORD_FILE).exists():
            raise
        raise InputError(
            f"Another run wrote {quoted(folder)} meanwhile, so this one wrote nothing. Run it "
            "again, and it builds on that."
        ) from None
    else:
        with suppress(InputError):  # the release stands, and a full disk must not say otherwise
            write_text(series / _LATEST, f"{folder.name}\n")
        for rival in rivals:  # a killed run's draft is a second release, which would undo this one
            shutil.rmtree(rival, ignore_errors=True)
    finally:
        if is_first:
            with suppress(OSError):
                series.rmdir()  # only if nothing was written


def refuse_overlap(source: Path, series: Path) -> None:
    """Keep releases out of the input, where next month they would be read as data."""
    if series.is_relative_to(source):
        raise InputError("-o names the input, or a folder inside it. Choose one outside it.")
    for ending in (_RECORD_FILE, MANIFEST) if source.is_dir() else ():
        if found := next(source.rglob(ending), None):
            raise InputError(
                f"The input holds a release, in {quoted(found.parents[1])}, which would be read "
                "as data. Move it out, or name the raw data's own folder."
            )


def _nearby(source: Path, series: Path) -> list[Path]:
    """The folders in which last month's run of the same job may have left its release."""
    parts = [_DATED.sub("*", glob.escape(part)) for part in series.parts[1:]]
    found = list(series.parents)
    with suppress(OSError, ValueError):
        found += Path(series.anchor).glob("/".join(parts))
    for folder in (series, series.parent, source.parent, Path()):
        with suppress(OSError):
            found += [folder.resolve(), *sorted(folder.resolve().iterdir())]
    return [each for each in dict.fromkeys(found) if not each.name.startswith(".")]


def _earlier_columns(folder: Path) -> tuple[list[str], str]:
    """The columns of a series or a study's release, if the folder is one, and how to follow it."""
    with suppress(OSError, ValueError, KeyError):
        if (folder / MANIFEST).is_file():
            listed = pd.read_csv(folder / "about/dictionary.csv", dtype=str, na_filter=False)
            return list(listed["column"]), f"--previous {quoted(folder)}"
        if folder.is_dir() and (last := last_run(folder)):
            return last.record.columns, f"-o {quoted(folder)}"
    return [], ""


def refuse_forgotten_series(source: Path, series: Path, columns: Iterable[str]) -> None:
    """Refuse to start afresh near a release of what may be the same people.

    It goes by the names of the columns, which can be compared whatever the key.
    """
    ours = set(map(str.casefold, columns))
    for folder in _nearby(source, series):
        names, option = _earlier_columns(folder)
        theirs = set(map(str.casefold, names))
        if theirs and 2 * len(ours & theirs) > min(len(ours), len(theirs)):
            raise InputError(
                f"{quoted(folder)} holds a release of data with such columns, and two releases of "
                f"the same people undo each other. To build on it, use {option}. If these are "
                "other people, or nobody will ever have both, add --new-series."
            )

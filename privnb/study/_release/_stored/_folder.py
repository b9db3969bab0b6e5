"""The saved folder: a file for each table, a note, a data dictionary, and the sealed memory."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._io._saving import new_folder, write_table, write_text
from privnb._reporting._progress import Progress
from privnb.errors import InputError

FORMAT, VERSION = "privnb study release", 1
# In a folder of their own, so that whoever reads every file as a table gets only the tables.
DICTIONARY, MANIFEST = "about/dictionary.csv", "about/release.json"
NOTE = "README.md"
_UNSAFE = re.compile(r"[^\w -]|^[ -]| $")
_RESERVED = re.compile(r"(?i)|con|prn|aux|nul|com\d|lpt\d")


def file_names(tables: Iterable[str]) -> dict[str, str]:
    """A name for each table's file that is safe, and its own, on any system.

    >>> file_names(["visits", "../Visits", "VISITS"])
    {'visits': 'visits.csv', '../Visits': '___Visits.csv', 'VISITS': 'VISITS_.csv'}
    """
    stems: dict[str, str] = {}
    for table in tables:
        stem = _UNSAFE.sub("_", table)[:60]
        while _RESERVED.fullmatch(stem) or stem.casefold() in map(str.casefold, stems.values()):
            stem += "_"
        stems[table] = stem
    return {table: f"{stem}.csv" for table, stem in stems.items()}


def write_folder(
    path: Path,
    tables: Mapping[str, pd.DataFrame],
    dictionary: pd.DataFrame,
    note: str,
    sealed: bytes,
    about: Mapping[str, Any],
) -> None:
    files = file_names(tables)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "tables": list(files),
        **about,
        "memory": base64.b64encode(sealed).decode(),
        "sha256": hashlib.sha256(sealed).hexdigest(),  # tells damage from a wrong key
    }
    total = sum(map(len, tables.values()))
    with new_folder(path) as draft, Progress("Saving", total=total) as progress:
        for name, table in tables.items():
            write_table(table, draft / files[name])
            progress.advance(len(table))
        (draft / MANIFEST).parent.mkdir()
        write_table(dictionary, draft / DICTIONARY)
        write_text(draft / MANIFEST, json.dumps(manifest, indent=2) + "\n")
        write_text(draft / NOTE, note)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Raises OSError, KeyError, TypeError or ValueError if the folder holds no release."""
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format"] != FORMAT:
        raise ValueError
    return manifest


def read_sealed(folder: Path) -> bytes:
    """The sealed memory in a folder that ``write_folder`` wrote."""
    fix = (
        f"Pass the folder that the last release was saved to, or any folder with its {MANIFEST}, "
        "which the recipient has too. The tables alone will not do, and are not read."
    )
    try:
        manifest = read_manifest(folder)
        if manifest["version"] > VERSION:
            raise InputError(
                f"{str(folder)!r} was saved by a newer privnb, in version {manifest['version']} of "
                "the format. Upgrade privnb."
            )
        sealed = base64.b64decode(manifest["memory"])
        if hashlib.sha256(sealed).hexdigest() == manifest["sha256"]:
            return sealed
    except InputError:
        raise
    except OSError:
        cause = f"has no {MANIFEST} that can be read" if folder.is_dir() else "is not a folder"
        raise InputError(f"previous names {str(folder)!r}, which {cause}. {fix}") from None
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{MANIFEST} in {str(folder)!r} has been changed or damaged. {fix}")

"""The files that a dossier lists, and whether each is still what privnb wrote."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from privnb._io._saving import digest_of, files_saved_by
from privnb.errors import InputError
from privnb.table import Crosstab, Release

Status = Literal["as saved", "changed", "missing", "added", "exported", "named"]
CHECKED = ("as saved", "exported")
_REPORTS = (".html", ".htm", ".json")
_MOST_IN_FOLDER = 1000


class ListedFile(NamedTuple):
    """``owner`` is the place of the result that saved it, or that saved its folder.

    ``sha256`` is of the bytes that privnb wrote. Of a file that was ``added`` to such a folder,
    ``exported`` by pandas or only ``named``, it is of those that the file has now.
    """

    name: str
    sha256: str
    status: Status
    owner: int | None
    is_report: bool = False


def _status(path: Path, digest: str) -> Status:
    try:
        return "as saved" if digest_of(path) == digest else "changed"
    except OSError:
        return "missing"


def _files_at(path: Path) -> Iterator[tuple[Path, str]]:
    """Each file at or under a path, with its name from there."""
    if not path.is_dir():
        yield path.resolve(), path.name
        return
    folder = path.resolve()
    files = [*islice(filter(Path.is_file, folder.rglob("*")), _MOST_IN_FOLDER + 1)]
    if len(files) > _MOST_IN_FOLDER:
        raise InputError(
            f"{str(path)!r} holds over {_MOST_IN_FOLDER:,} files, too many for a dossier to list. "
            "Keep what is handed over in a folder of its own."
        )
    for file in sorted(files):
        yield file.resolve(), file.relative_to(folder.parent).as_posix()


def _saved_by(result: object, owner: int) -> dict[Path, ListedFile]:
    listed, folders = {}, set()
    for path, (name, digest) in files_saved_by(result).items():
        in_folder = name.count("/")
        # The page that a crosstab saves is the table to publish.
        is_report = name.lower().endswith(_REPORTS) and not isinstance(result, Crosstab)
        status = _status(path, digest)
        listed[path] = ListedFile(name, digest, status, owner, is_report and not in_folder)
        if in_folder:
            folders.add(path.parents[in_folder - 1])
    for folder in filter(Path.is_dir, sorted(folders)):  # the recipient gets whatever is in there
        for path, name in _files_at(folder):
            if path not in listed:
                listed[path] = ListedFile(name, digest_of(path), "added", owner)
    return listed


def _exporter(results: Sequence[object], digest: str) -> int | None:
    """Find the result whose rows pandas would write as exactly this CSV file."""
    for owner, result in enumerate(results):
        rows = result.data if isinstance(result, Release) else result
        if isinstance(rows, pd.DataFrame):
            # Any other index would be a column that the dossier does not describe.
            plain = rows.reset_index(drop=True)
            texts = (plain.to_csv(index=index).encode(errors="replace") for index in (False, True))
            if any(hashlib.sha256(text).hexdigest() == digest for text in texts):
                return owner
    return None


def _with_named(
    listed: list[ListedFile], name: str, digest: str, results: Sequence[object]
) -> list[ListedFile]:
    """Add a file that the user named. It may be one that privnb saved, since moved or copied."""
    for saved in listed:
        if saved.sha256 == digest and saved.status in ("as saved", "changed", "missing"):
            others = [each for each in listed if each is not saved or saved.status != "missing"]
            return [*others, saved._replace(name=name, status="as saved")]
    owner = _exporter(results, digest) if name.lower().endswith(".csv") else None
    return [*listed, ListedFile(name, digest, "named" if owner is None else "exported", owner)]


def list_files(results: Sequence[object], paths: Sequence[Path]) -> list[ListedFile]:
    """List what the results saved, and then the further files at ``paths``."""
    try:
        saved = [_saved_by(result, owner) for owner, result in enumerate(results)]
        named = {path: name for given in paths for path, name in _files_at(given)}
        listed = [  # the files of a named folder all carry its name
            file._replace(name=max(file.name, named.get(path, ""), key=len))
            for files in saved
            for path, file in files.items()
        ]
        seen = {path for files in saved for path in files}
        for path, name in named.items():
            if path not in seen:
                listed = _with_named(listed, name, digest_of(path), results)
                seen.add(path)
    except OSError as error:
        raise InputError(
            f"Cannot read {str(error.filename)!r} to list it: {error.strerror}. Text among the "
            "results names a saved file. Other text goes in purpose= or recipient=."
        ) from None
    return listed

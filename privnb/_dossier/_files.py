"""The files that a dossier lists, and whether each is still what privnb wrote."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from privnb._io._saving import digest_of, files_saved_by
from privnb.errors import InputError

Status = Literal["as saved", "changed", "missing", "named"]
_REPORTS = (".html", ".htm", ".json")


class ListedFile(NamedTuple):
    """``owner`` is the place of the result that saved it. A ``named`` file has none.

    ``sha256`` is of the bytes that privnb wrote or, of a named file, of those that it has now.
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
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        yield file.resolve(), file.relative_to(folder.parent).as_posix()


def list_files(results: Sequence[object], paths: Sequence[Path]) -> list[ListedFile]:
    """List what the results saved, and then the further files at ``paths``."""
    listed, seen = [], set()
    for owner, result in enumerate(results):
        for path, (name, digest) in files_saved_by(result).items():
            is_report = "/" not in name and name.lower().endswith(_REPORTS)
            listed.append(ListedFile(name, digest, _status(path, digest), owner, is_report))
            seen.add(path)
    for path in paths:
        try:
            for file, name in _files_at(path):
                if file not in seen:
                    listed.append(ListedFile(name, digest_of(file), "named", None))
                    seen.add(file)
        except OSError as error:
            raise InputError(
                f"Text among the results names a file to list, and {str(path)!r} cannot be read: "
                f"{error.strerror}. Save it first. Other text goes in purpose= or recipient=."
            ) from None
    return listed

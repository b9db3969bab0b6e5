"""What each result has saved, for its dossier."""

import hashlib
from pathlib import Path
from weakref import WeakKeyDictionary

# Beside the results and not in them, so that a pickled result holds no path of this machine.
_files: WeakKeyDictionary[object, dict[Path, tuple[str, str]]] = WeakKeyDictionary()


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def note_saved(result: object, path: Path, within: Path | None = None) -> str:
    """Remember a file that ``result`` has just written, perhaps in a folder of its own."""
    name = path.name if within is None else path.relative_to(within.parent).as_posix()
    digest = digest_of(path)
    _files.setdefault(result, {})[path.resolve()] = name, digest
    return digest


def forget_saved(result: object, path: Path) -> None:
    _files.get(result, {}).pop(path.resolve(), None)


def files_saved_by(result: object) -> dict[Path, tuple[str, str]]:
    """By path: the file's name, and its digest when it was saved."""
    try:
        return dict(_files.get(result, {}))
    except TypeError:  # a DataFrame, which saves nothing through privnb
        return {}

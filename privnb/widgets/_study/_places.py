"""Where a release and its key file may go, and where they go by default."""

import contextlib
import itertools
import os
from pathlib import Path

from privnb._io._saving import as_path
from privnb.errors import InputError

_MANIFEST = "about/release.json"


def _is_release(folder: Path) -> bool:
    return os.path.isfile(folder / _MANIFEST)  # noqa: PTH113  (Path's own raises if it may not look)


def _is_within(path: Path, folder: Path | None) -> bool:
    """By the folders themselves, since a link or a difference of case may spell one in two ways."""
    if folder is None or not folder.is_dir():
        return False
    for each in (path.resolve(), *path.resolve().parents):
        with contextlib.suppress(OSError):
            if each.samefile(folder):
                return True
    return False


def home_of(source: Path | None) -> Path:
    """The notebook's folder, unless that is within the study's."""
    return source.parent if source is not None and _is_within(Path(), source) else Path()


def free_folder(source: Path | None) -> Path:
    stem = "study" if source is None else source.name if source.is_dir() else source.stem
    names = (f"{stem}-release{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    free = next(each for name in names if not os.path.lexists(each := home_of(source) / name))
    return free.resolve() if str(free).startswith(("~", " ")) else free


def refuse_within_release(path: Path, what: str) -> None:
    if any(map(_is_release, path.resolve().parents)):
        raise InputError(
            f"{what} cannot be inside a release's folder, since it would be shared with that. "
            "Choose another place."
        )


def refuse_within_source(path: Path, source: Path | None, what: str) -> None:
    if _is_within(path, source):
        raise InputError(
            f"{what} cannot be inside the folder that the study is read from, since it would be "
            "taken for data next time. Choose a place beside that folder."
        )


def release_folder(typed: str, source: Path | None) -> Path:
    """Check the name of the folder to save, before any key file is made for it."""
    path = as_path(typed.strip())
    if not typed.strip() or path.suffix.lower() in (".html", ".htm", ".json"):
        raise InputError("Type the name of a new folder under 'Save to'.")
    refuse_within_source(path, source, "The release")
    refuse_within_release(path, "The release")
    if os.path.lexists(path):
        raise InputError(f"{str(path)!r} exists already and was left alone. Type a new name.")
    return path


def releases_in(folder: Path) -> list[Path]:
    """The saved releases there, the newest first."""
    try:
        found = [each for each in folder.iterdir() if _is_release(each)]
        found += filter(_is_release, folder.glob("*/*/to-share"))  # as ``privnb release`` saves
    except OSError:
        return []
    return sorted(found, key=lambda each: -(each / _MANIFEST).stat().st_mtime_ns)

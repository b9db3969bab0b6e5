"""Telling an earlier result, which may be replaced, from the user's data, which may not."""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from privnb._checks import check_option
from privnb._io._saving._saved import digest_of, note_saved
from privnb.errors import InputError

# What privnb saved is known by its digest: in this process, and afterwards by an extended
# attribute of the file, where the system has those. Neither changes the file's contents.
_DIGEST_ATTRIBUTE = "user.privnb.sha256"
_saved: dict[Path, tuple[bytes, Callable[[], object]]] = {}
_read: set[Path] = set()


def _digest(path: Path) -> bytes:
    return digest_of(path).encode()


def note_read(path: Path) -> None:
    """Take the file for somebody's input from now on, even if privnb saved it."""
    _read.add(path.resolve())


def _may_replace(target: Path, result: object) -> bool:
    """Whether nothing would be lost but an earlier result that privnb saved, and nobody changed."""
    if not target.is_file() or not target.stat().st_size:
        return True
    digest, saver = _saved.get(target, (b"", lambda: None))
    if saver() is not result and any(each.exists() and target.samefile(each) for each in _read):
        return False
    known = {digest}
    with suppress(OSError, AttributeError):
        known.add(os.getxattr(target, _DIGEST_ATTRIBUTE))
    return known != {b""} and _digest(target) in known


@contextmanager
def sparing_data(
    path: Path, result: object, overwrite: bool, option: str = "overwrite=True"
) -> Iterator[None]:
    """Let ``result`` be saved at ``path``, unless a file is there that may be the raw data."""
    check_option(overwrite, "overwrite", (False, True))
    target = path.resolve()
    try:
        allowed = overwrite or _may_replace(target, result)
    except OSError:
        allowed = not os.path.lexists(target)  # the write then says what is wrong with the folder
    if not allowed:
        raise InputError(
            f"{str(path)!r} exists already and may be your data, so it was left alone. Choose a "
            f"new name, or pass {option} to replace it."
        )
    yield
    _read.discard(target)
    with suppress(OSError, AttributeError):
        _saved[target] = note_saved(result, path).encode(), weakref.ref(result)
        os.setxattr(target, _DIGEST_ATTRIBUTE, _saved[target][0])

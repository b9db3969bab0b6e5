"""Files and folders that are written whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from privnb.errors import InputError

PathLike = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be text or a Path, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own raises on "~a.csv")


def _cannot_write(path: Path, error: OSError, what: str) -> InputError:
    fix = (
        "Free some space, or choose another disk."
        if error.errno in _NO_ROOM
        else f"Choose a {what} in a folder that exists and that you may write to."
    )
    return InputError(f"Cannot write {str(path)!r}: {error.strerror or 'the write failed'}. {fix}")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give a draft folder to fill, which becomes ``path`` only if the writing succeeds."""

    def refuse_existing() -> None:
        if os.path.lexists(path):
            raise InputError(
                f"{str(path)!r} exists already, and was left alone. Choose a new folder's name."
            )

    refuse_existing()
    draft = path.parent / f".privnb-{secrets.token_hex(8)}.part"
    try:
        draft.mkdir()
        try:
            yield draft
            refuse_existing()
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise _cannot_write(path, error, "name") from None
    except InputError as error:  # about a file of the draft, which the user never named
        raise InputError(str(error).replace(draft.name, path.name)) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, and move it over ``path`` only if the writing succeeds."""
    target = path.resolve()
    # Not the target's ending, or what a killed process leaves would pass for a whole file.
    draft = target.with_name(f".privnb-{secrets.token_hex(8)}.part")
    try:
        draft.touch(exist_ok=False)
        try:
            if target.is_file():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error, "file") from None
    except UnicodeEncodeError:
        raise InputError(
            f"Cannot write {str(path)!r}: some text is not valid Unicode, as happens when a file "
            "is read in the wrong encoding. Read the data again with the right encoding=."
        ) from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")

"""Where the secret key is kept when it is not in Python: a key file, or the environment."""

import codecs
import os
import secrets

from privnb._data._tokens import LEAST_KEY_BYTES
from privnb._io._saving import PathLike, as_path
from privnb.errors import InputError

KEY_VARIABLE = "PRIVNB_KEY"
KEY_FOLDER = "~/.privnb/keys"  # far from whatever is zipped, committed or handed over
_MOST_KEY_BYTES = 4096


def read_key(path: PathLike | None = None) -> bytes | None:
    """Return the key in a file or, without one, in ``PRIVNB_KEY``. None if that is not set.

    A line of text gives the tokens that it gives in Python, whatever mark and line ending an
    editor put around it. A file of random bytes is taken as it is. No error quotes the path,
    since somebody will type the key itself in its place.
    """
    if path is not None:
        return _parse_key(_read_bytes(path), "The key file")
    if KEY_VARIABLE not in os.environ:
        return None
    return _parse_key(os.environ[KEY_VARIABLE].encode(errors="surrogateescape"), KEY_VARIABLE)


def random_key() -> bytes:
    return secrets.token_hex(32).encode()


def make_key_file(path: PathLike, key: bytes | None = None) -> bytes:
    """Write a random key to a new file that only its owner can read, and return the key."""
    target, key = as_path(path), key or random_key()
    try:
        descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(key + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            target.unlink()  # half a key would pass for a whole one
            raise
    except FileExistsError:
        raise InputError(
            f"{str(target)!r} exists already, and was left alone. Use the key that is in it, or "
            "choose a new name."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write {str(target)!r}: {error.strerror}. Choose a file in a folder that "
            "exists and that you may write to."
        ) from None
    return key


def _read_bytes(path: PathLike) -> bytes:
    try:
        with as_path(path).open("rb") as file:
            return file.read(_MOST_KEY_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"The key file cannot be read: {error.strerror}. Give the name of the file that holds "
            "the key."
        ) from None


def _parse_key(held: bytes, source: str) -> bytes:
    text = _as_text(held)
    key = held if text is None else text.encode()
    if len(held) > _MOST_KEY_BYTES or (text is not None and len(text.splitlines()) > 1):
        raise InputError(f"{source} holds more than a key. It must hold one line and nothing else.")
    if len(key) < LEAST_KEY_BYTES:
        raise InputError(
            f"{source} holds under {LEAST_KEY_BYTES} bytes, short enough to guess, which would "
            "undo every token. Use a new, random key."
        )
    return key


def _as_text(held: bytes) -> str | None:
    is_wide = held.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell writes
    try:
        return held.decode("utf-16" if is_wide else "utf-8-sig").strip("\r\n")
    except UnicodeDecodeError:
        return None

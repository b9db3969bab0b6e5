"""The secret key of a series: the one that it began with, or a new one."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from privnb._io._key_files import KEY_VARIABLE, make_key_file, read_key
from privnb._io._saving import as_path
from privnb.errors import InputError
from privnb.lab._commands._release._series import Run, next_folder, quoted
from privnb.lab._commands._shared import tell

_HOW = f"Name the file that holds it with --key-file FILE, or set {KEY_VARIABLE}."


class SecretKey(NamedTuple):
    secret: bytes
    file: str | None

    def __repr__(self) -> str:
        return "SecretKey(...)"

    @property
    def check(self) -> str:
        """Tells this key from another."""
        return hmac.digest(self.secret, b"\xfethe key of a series", "sha256")[:8].hex()


def given_key(key_file: str | None) -> SecretKey | None:
    secret = read_key(key_file)
    if secret is None:
        return None
    is_file = key_file is not None and as_path(key_file).is_file()  # and no pipe
    return SecretKey(secret, str(as_path(key_file).absolute()) if is_file else None)


def earlier_key(given: SecretKey | None, last: Run) -> SecretKey:
    file = last.record.key_file
    where = f"in {quoted(Path(file))}" if file else "not in a file"
    needed = f"the secret key of {quoted(last.folder)}, which was {where}. {_HOW}"
    key = given or (given_key(file) if file and Path(file).is_file() else None)
    if key is None:
        raise InputError(f"This run needs {needed}")
    if key.check != last.record.key_check:
        raise InputError(
            f"This is not {needed} If it is lost, make no further release for the same recipient, "
            "since two that are made afresh undo each other."
        )
    return key


@contextmanager
def first_key(given: SecretKey | None, series: Path, must_exist: bool) -> Iterator[SecretKey]:
    """Make a key if none is given: far from what is handed over, and kept only if it was used."""
    if given is not None:
        yield given
        return
    if must_exist:
        raise InputError(f"--previous needs the secret key of that release. {_HOW}")
    try:
        folder = Path.home() / ".privnb" / "keys"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        file = folder / f"{series.name[:40]}-{secrets.token_hex(4)}.key"
        secret = make_key_file(file)
    except (OSError, RuntimeError, InputError):
        raise InputError(
            f"There is no secret key, and none can be kept in ~/.privnb/keys. {_HOW} It should be "
            "a line of 32 or more random characters."
        ) from None
    try:
        yield SecretKey(secret, str(file))
    except BaseException:
        if not next_folder(series, None).exists():
            file.unlink()
        raise
    tell(f"made the secret key {quoted(file)}. Next time needs it: back it up, and never share it.")

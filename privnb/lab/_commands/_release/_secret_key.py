"""The secret key of a series: the one that it began with, or a new one."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from privnb._io._key_files import KEY_FOLDER, KEY_VARIABLE, make_key_file, read_key
from privnb._io._saving import as_path
from privnb.errors import InputError
from privnb.lab._commands._release._series import Run, last_run, quoted
from privnb.lab._commands._shared import tell

_HOW = f"Name the file that holds it with --key-file FILE, or set {KEY_VARIABLE}."
_MAKE = "`python -c 'import secrets; print(secrets.token_hex(32))' > FILE` makes one."


class SecretKey(NamedTuple):
    secret: bytes
    file: str | None

    def __repr__(self) -> str:
        return "SecretKey(...)"

    @property
    def check(self) -> str:
        """Tells this key from another."""
        return hmac.digest(self.secret, b"\xfethe key of a series", "sha256")[:8].hex()


def given_key(key_file: str | None, is_first: bool = False) -> SecretKey | None:
    try:
        secret = read_key(key_file)
    except InputError as error:
        if not is_first:
            raise
        # A missing file is not made: its name may be a slip, or the key itself.
        without = "leave out --key-file" if key_file is not None else f"unset {KEY_VARIABLE}"
        raise InputError(f"{error} To have a key made for you, {without}. Or {_MAKE}") from None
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


def _new_key(source: Path, series: Path) -> SecretKey:
    """Make a key at home or else beside the raw data, whose readers it could tell nothing."""
    name = f"{series.name[:40]}-{secrets.token_hex(4)}.key"
    with suppress(OSError, RuntimeError, InputError):
        file = Path(KEY_FOLDER).expanduser() / name
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        return SecretKey(make_key_file(file), str(file))
    file = source.parent / f".{name}"  # hidden, so that it is never read as a table
    with suppress(InputError):
        if not file.is_relative_to(series):
            return SecretKey(make_key_file(file), str(file))
    raise InputError(
        f"There is no secret key, and none can be kept in {KEY_FOLDER} or beside the input. "
        f"{_HOW} {_MAKE}"
    )


@contextmanager
def first_key(
    given: SecretKey | None, source: Path, series: Path, previous: str | None
) -> Iterator[SecretKey]:
    """Make a key if none is given, and keep it only if a release was made with it."""
    if given is not None:
        yield given
        return
    if previous:
        raise InputError(f"--previous needs the secret key of that release. {_HOW}")
    key = _new_key(source, series)
    file = Path(str(key.file))
    try:
        yield key
    except BaseException:
        if (last := last_run(series)) is None or last.record.key_check != key.check:
            file.unlink()
        raise
    tell(f"made the secret key {quoted(file)}. Next time needs it: back it up, and never share it.")

"""The explorer's secret key. Only the name of its file is ever in a widget."""

import hashlib
import os
import secrets
from pathlib import Path

import ipywidgets as widgets

from privnb._io._key_files import KEY_VARIABLE, make_key_file
from privnb._io._saving import PathLike, as_path
from privnb.errors import InputError
from privnb.study import read_key
from privnb.widgets._controls import with_label
from privnb.widgets._study._places import home_of, refuse_within_release, refuse_within_source

# One for every study in a folder: only with the same key are releases seen to undo each other.
_USUAL_FILE = "privnb.key"
_NOT_A_FILE = (
    "The key file must exist, or have a name that ends in .key. Give the file's name, and never "
    "the key itself."
)


def _may_be_shown(typed: str) -> bool:
    return not typed or typed.endswith(".key") or os.path.isfile(as_path(typed))  # noqa: PTH113


class SecretKey:
    """Until its file is made, releases are tried with a key that is never written anywhere."""

    def __init__(self, file: PathLike | None, source: Path | None) -> None:
        self._source, self._trial = source, secrets.token_bytes(32)
        if file is None:
            file = "" if KEY_VARIABLE in os.environ else home_of(source) / _USUAL_FILE
        if not isinstance(file, str | os.PathLike) or not _may_be_shown(os.fspath(file)):
            raise InputError(_NOT_A_FILE)
        self._typed = os.fspath(file)
        self.field = with_label(widgets.Text(self._typed), "key file", 300)
        self.field.placeholder = f"none: use {KEY_VARIABLE}"

    def follow_field(self) -> None:
        """Take the typed name, or wipe it if it may be the key itself."""
        if not _may_be_shown(typed := self.field.value.strip()):
            self.field.value = self._typed
            raise InputError(_NOT_A_FILE)
        self._typed = typed

    @property
    def is_kept(self) -> bool:
        return not self._typed or os.path.lexists(as_path(self._typed))

    @property
    def whereabouts(self) -> str:
        return repr(self._typed) if self._typed else f"the environment variable {KEY_VARIABLE}"

    def code(self) -> str:
        return f"privnb.study.read_key({repr(self._typed) if self._typed else ''})"

    def read(self, *, continues: bool) -> bytes:
        if not self._typed:
            return read_key()
        refuse_within_source(as_path(self._typed), self._source, "The key file")
        refuse_within_release(as_path(self._typed), "The key file")
        if self.is_kept:
            return read_key(self._typed)
        if continues:
            raise InputError(
                f"To continue from a release takes the secret key that it was made with, and "
                f"{self.whereabouts} does not exist. Type its file's name under 'key file'."
            )
        return self._trial

    def digest(self) -> bytes:
        """What tells whether the key is still the same."""
        return hashlib.sha256(self.read(continues=False)).digest()

    def keep(self, *, continues: bool) -> bool:
        """Make the key file if there is none, and say whether it was made."""
        self.read(continues=continues)
        if self.is_kept:
            return False
        make_key_file(self._typed)
        return True

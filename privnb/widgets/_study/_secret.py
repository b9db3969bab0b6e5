"""The explorer's secret key. Only the name of its file is ever in a widget."""

import contextlib
import hashlib
import os
from pathlib import Path

import ipywidgets as widgets

from privnb._io._key_files import KEY_FOLDER, KEY_VARIABLE, make_key_file, random_key
from privnb._io._saving import PathLike, as_path
from privnb.errors import InputError
from privnb.study import StudyRelease, read_key
from privnb.widgets._controls import with_label
from privnb.widgets._study._places import home_of, refuse_within_release, refuse_within_source

_NOT_A_FILE = (
    "The key file must exist, or have a name that ends in .key. Give the file's name, and never "
    "the key itself."
)


def _may_be_shown(typed: str) -> bool:
    return not typed or typed.endswith(".key") or os.path.isfile(as_path(typed))  # noqa: PTH113


def _usual_file(source: Path | None) -> str:
    """One for all of a folder's studies: only with one key are releases seen to undo each other."""
    folder = home_of(source).resolve()
    mark = hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
    return f"{KEY_FOLDER}/{folder.name[:40]}-{mark}.key"


class SecretKey:
    """A new key is held in memory until the first save, so what is saved is what was on screen."""

    def __init__(self, file: PathLike | None, source: Path | None) -> None:
        self._source, self._unkept = source, random_key()
        self._is_chosen = file is not None or KEY_VARIABLE in os.environ
        if file is None:
            file = "" if KEY_VARIABLE in os.environ else _usual_file(source)
        if not isinstance(file, str | os.PathLike) or not _may_be_shown(os.fspath(file)):
            raise InputError(_NOT_A_FILE)
        self._typed = os.fspath(file)
        self.has_served = not self._is_chosen and self.is_kept  # for a release from this folder
        self.field = with_label(widgets.Text(self._typed), "key file", 420)
        self.field.placeholder = f"none: use {KEY_VARIABLE}"

    def follow_field(self) -> None:
        """Take the typed name, or wipe it if it may be the key itself."""
        if not _may_be_shown(typed := self.field.value.strip()):
            self.field.value = self._typed
            raise InputError(_NOT_A_FILE)
        self._is_chosen |= typed != self._typed
        self._typed = typed

    def find(self, previous: str) -> None:
        """Turn to the kept key that a release was made with, unless the user has named one."""
        if self._is_chosen or not previous:
            return
        for file in sorted(as_path(KEY_FOLDER).glob("*.key")):
            with contextlib.suppress(InputError):
                if StudyRelease._was_made_with(as_path(previous), read_key(file)):
                    self._typed = self.field.value = f"{KEY_FOLDER}/{file.name}"
                    return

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
                f"{self.whereabouts} does not exist. Fetch that key from your backup or from "
                "whoever made the release, and type its file's name under 'key file'."
            )
        return self._unkept

    def digest(self) -> bytes:
        """What tells whether the key is still the same."""
        return hashlib.sha256(self.read(continues=False)).digest()

    def keep(self, *, continues: bool) -> bool:
        """Make the key file if there is none, and say whether it was made."""
        self.read(continues=continues)
        if self.is_kept:
            return False
        if self._typed.startswith(KEY_FOLDER):
            with contextlib.suppress(OSError):  # the next line says what to do
                as_path(KEY_FOLDER).mkdir(0o700, parents=True, exist_ok=True)
        make_key_file(self._typed, self._unkept)
        self._unkept = random_key()
        return True

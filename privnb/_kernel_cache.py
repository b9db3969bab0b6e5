"""Keeps compiled kernels on disk. Whatever goes wrong here costs a compilation and no more.

numba's own cache raises on a read-only or full disk and on a damaged file. Its index is also
written apart from the code that it names, so a failed write, or two at once, can name the wrong
code. Here each signature has one file, which appears whole and carries its own checksum.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, config, serialize
from numba.misc.appdirs import AppDirs

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):
    """One kernel's files. ``on_unsaved`` is called when no folder takes what was compiled."""

    def __init__(self, function: Callable[..., Any], on_unsaved: Callable[[], None]) -> None:
        self._source = Path(function.__code__.co_filename).absolute()
        self._name = f"{self._source.stem}.{function.__name__}"
        self._on_unsaved = on_unsaved
        try:  # read now: an upgrade may replace the files before the first call
            shared = [Path(__file__).with_name(name) for name in ("_jit.py", "_pointers.py")]
            sources = [*shared, *sorted(self._source.parent.glob("*.py"))]
            self._stamp = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()
            self._trusted = {0, self._source.stat().st_uid, getattr(os, "geteuid", int)()}
            self._folders = _cache_folders(self._source.parent)
        except OSError:
            self._folders = []

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        for folder in self._folders:
            with contextlib.suppress(Exception), (folder / name).open("rb") as file:
                checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
                # Loading runs the file's code, so a stranger's file is passed over.
                owner = os.fstat(file.fileno()).st_uid
                if owner in self._trusted and checksum == self._checksum(payload):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        name = self._file_name(signature, compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        for folder in self._folders:
            with contextlib.suppress(OSError):
                _write_whole(folder / name, self._checksum(payload) + payload)
                return
        self._on_unsaved()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        """Leaves the source out, so that a new version replaces the old one's file."""
        target = (signature, codegen.magic_tuple(), sys.implementation.cache_tag, numba.__version__)
        return f"{self._name}.{hashlib.sha256(repr(target).encode()).hexdigest()[:16]}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()


def _cache_folders(package: Path) -> list[Path]:
    """The folders that numba would use, and never a temporary one, which others can write to."""
    own = f"{package.name}_{hashlib.sha256(os.fsencode(package)).hexdigest()[:16]}"
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, own)]
    folders = [package / "__pycache__", Path(AppDirs("numba", False).user_cache_dir, own)]
    return [folder for folder in folders if folder.is_absolute()]  # "~" stays if there is no home


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

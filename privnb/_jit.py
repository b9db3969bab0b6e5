"""Compiled kernels. Importing this loads numba, so import kernel modules inside functions."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from privnb._kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])

_COMPILING = "privnb is compiling its kernels, which takes some seconds."
_UNSAVED = (
    "privnb cannot save its compiled kernels (the disk is read-only or full), so each session "
    "compiles them again. To keep them, set NUMBA_CACHE_DIR to a folder of your own."
)


def kernel(function: _Function) -> _Function:
    """Compile on first use and keep the result on disk, if there is a place for it.

    Only a change in a kernel's own folder is noticed, so it calls steps of that folder alone.
    """
    dispatcher = numba.njit(nogil=True)(function)
    dispatcher._cache = KernelCache(function, on_unsaved=lambda: _say_once(_UNSAVED))
    return cast(_Function, dispatcher)


# A step is called only by kernels, and allocates nothing. Sparing it a Python entry point and
# reference counts halves the time to compile, and saves time on every call.
kernel_step = register_jitable(_nrt=False, no_cfunc_wrapper=True, error_model="numpy")


@functools.cache
def _say_once(notice: str) -> None:
    with contextlib.suppress(OSError):  # the log may be on the full disk too
        sys.stderr.write(f"{notice}\n")
        sys.stderr.flush()


class _CompileNotice(event.Listener):
    """Explains the one slow call. numba raises no compile event when it loads from its cache."""

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("privnb."):
            _say_once(_COMPILING)

    def on_end(self, compilation: Any) -> None:
        """The listener interface asks for this; the end needs no notice."""


event.register("numba:compile", _CompileNotice())

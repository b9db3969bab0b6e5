"""Compiled kernels. Importing this loads numba, so import kernel modules inside functions."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use and keep the result on disk.

    numba notices a change to a kernel's own file only, so a kernel calls kernels of that file.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True)(function))


# A step is called only by kernels, and allocates nothing. Sparing it a Python entry point and
# reference counts halves the time to compile, and saves time on every call.
kernel_step = register_jitable(_nrt=False, no_cfunc_wrapper=True, error_model="numpy")


class _CompileNotice(event.Listener):
    """Explains the one slow call. numba raises no compile event when it loads from its cache."""

    def __init__(self) -> None:
        self._said = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self._said and module.startswith("privnb."):
            self._said = True
            sys.stderr.write("privnb is compiling its kernels; later calls reuse them.\n")
            sys.stderr.flush()

    def on_end(self, compilation: Any) -> None:
        """The listener interface asks for this; the end needs no notice."""


event.register("numba:compile", _CompileNotice())

"""Arrays as bare pointers, for kernels that take dozens of them.

numba passes an array as seven words or more and checks every index for a minus sign. A pointer is
one word with no check, which makes such a kernel quicker to compile and to run.
"""

from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox


class Pointer:
    """An array that a kernel indexes flat, from 0. It has no length there, and no slices."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = np.ascontiguousarray(array)  # held, so that the address stays good
        self.address = self.array.ctypes.data

    # A kernel can also run as plain Python, and then every index is checked.
    def __getitem__(self, index: int) -> Any:
        return self.array.item(self._checked(index))

    def __setitem__(self, index: int, value: float) -> None:
        self.array.flat[self._checked(index)] = value

    def _checked(self, index: int) -> int:
        if not 0 <= index < self.array.size:
            raise IndexError(index)
        return index


class _PointerType(types.CPointer):
    pass


register_model(_PointerType)(models.PointerModel)


@typeof_impl.register(Pointer)
def _type_of(pointer: Pointer, _: Any) -> _PointerType:
    return _PointerType(numba.from_dtype(pointer.array.dtype))


@unbox(_PointerType)
def _unbox(kind: _PointerType, pointer: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(pointer, "address")
    untyped = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(c.builder.bitcast(untyped, c.context.get_value_type(kind)))

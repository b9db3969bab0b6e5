"""Print the kernels that the warm-up leaves out. Other tests share their cache, so it is cheap."""

import importlib
import sys
from pathlib import Path

from numba.extending import is_jitted

import privnb
from privnb.lab._warm_up import STEPS


def all_kernels():
    root = Path(privnb.__file__).parent
    for path in root.rglob("*.py"):
        if "from privnb._jit import" in path.read_text("utf-8"):
            name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            yield from filter(is_jitted, vars(importlib.import_module(name)).values())


def add_with_callees(function, found):
    """A kernel that comes from the cache brings those that it calls, without loading them."""
    found.add(function)
    for name in function.__code__.co_names:
        named = function.__globals__.get(name)
        named = getattr(named, "py_func", named)
        if getattr(named, "__globals__", None) is function.__globals__ and named not in found:
            add_with_callees(named, found)


if __name__ == "__main__":
    for step in STEPS:
        step()
    kernels, compiled = list(all_kernels()), set()
    assert kernels
    for kernel in kernels:
        if kernel.signatures:
            add_with_callees(kernel.py_func, compiled)
    # A kernel is compiled once for each set of options, and these are the ones that lessons use.
    before = {kernel: len(kernel.signatures) for kernel in kernels}
    patients = privnb.datasets.people(100, seed=2)
    for options in [{}, {"l": 2}, {"t": 0.3}]:
        patients.priv.anonymize(5, ["age", "sex"], sensitive="diagnosis", **options)
    compiled -= {kernel.py_func for kernel in kernels if len(kernel.signatures) > before[kernel]}
    for function in {kernel.py_func for kernel in kernels} - compiled:
        sys.stdout.write(f"{function.__module__}.{function.__name__}\n")

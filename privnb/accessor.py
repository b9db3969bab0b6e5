"""``df.priv`` and ``series.priv``: delegation, with no state and no logic."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import pandas as pd

__all__: list[str] = []


class _Accessor:
    def __init__(self, data: Any) -> None:
        self._data = data


class _Verb:
    """A method that calls the function of the same name in ``module``, loaded on first use.

    The signature and docstring are the function's, so Shift+Tab finds them.
    """

    def __init__(self, module: str) -> None:
        self._module = module

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, accessor: _Accessor | None, owner: type) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(importlib.import_module(self._module), self._name)
        if accessor is None:
            return function

        @functools.wraps(function)
        def method(*args: Any, **kwargs: Any) -> Any:
            return function(accessor._data, *args, **kwargs)

        bound = inspect.signature(functools.partial(function, None))
        method.__signature__ = bound  # type: ignore[attr-defined]
        return method


@pd.api.extensions.register_dataframe_accessor("priv")
class _FrameAccessor(_Accessor):
    """Audit this table, release it, or answer questions about it privately."""

    roles = _Verb("privnb.table")
    audit = _Verb("privnb.table")
    kanon = _Verb("privnb.table")
    anonymize = _Verb("privnb.table")
    tradeoff = _Verb("privnb.table")
    compare = _Verb("privnb.table")
    crosstab = _Verb("privnb.table")
    suppress = _Verb("privnb.table")
    generalize = _Verb("privnb.table")
    swap = _Verb("privnb.table")
    perturb = _Verb("privnb.table")
    pram = _Verb("privnb.table")
    split = _Verb("privnb.table")
    pseudonymize = _Verb("privnb.table")
    laplace = _Verb("privnb.dp")
    gaussian = _Verb("privnb.dp")
    histogram = _Verb("privnb.dp")
    synthesize = _Verb("privnb.dp")
    explore = _Verb("privnb.widgets._workbench")


@pd.api.extensions.register_series_accessor("priv")
class _SeriesAccessor(_Accessor):
    """Answer questions about this column privately, or redact its text."""

    redact = _Verb("privnb.text")
    laplace = _Verb("privnb.dp")
    gaussian = _Verb("privnb.dp")
    histogram = _Verb("privnb.dp")

"""Values that stay on Dask's workers. Importing this loads Dask, so import it inside functions."""

import datetime as dt
import functools
import numbers
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from privnb.errors import InputError, PrivnbError

_FAN_IN = 8
_TARGET = "target"


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Pass our errors on as values. Raised on a worker, they would be logged with its rows."""
    for argument in arguments:
        if isinstance(argument, PrivnbError):
            return argument
    try:
        return function(*arguments)
    except PrivnbError as refusal:
        return type(refusal)(str(refusal))


def _raise_if_error(value: Any) -> Any:
    if isinstance(value, PrivnbError):
        raise value
    return value


def _run(run: Callable[..., Any], parts: Sequence[Any]) -> Any:
    """``run(*parts)``, without an error that may quote a cell, as a parser's does."""
    try:
        return run(*parts)
    except PrivnbError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        kind = type(error).__name__
    # Raised out here, so that the first error is not even kept as its context.
    raise InputError(
        "A partition could not be read, most likely for a cell that does not fit its column's "
        f"type. The {kind} is withheld, as it may quote that cell. Load the table again with "
        "dtype=str for ids and codes, and convert numbers with dd.to_numeric(..., "
        "errors='coerce'). To see the error itself, run df.count().compute()."
    )


def _opaque(value: Any) -> Any:
    """One node of the graph, sent once, which Dask neither hashes nor looks inside."""
    return dask.delayed(functools.partial(_raise_if_error, value), pure=False)()


def _add_targets(
    target_of: Callable[..., np.ndarray], frame: pd.DataFrame, *others: Any
) -> pd.DataFrame:
    """Dask's shuffle is safest with plain names and a plain index."""
    plain = frame.set_axis([str(at) for at in range(frame.shape[1])], axis=1)
    targets = target_of(*others, frame).astype(np.int64)
    return plain.reset_index(drop=True).assign(**{_TARGET: targets})


def _restore_columns(columns: pd.Index, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(columns, axis=1).reset_index(drop=True)


def concat_parts(*parts: pd.DataFrame) -> pd.DataFrame:
    """A ``merge`` that keeps the index. An empty part may have any types, so it takes no part."""
    return pd.concat([part for part in parts if len(part)] or parts[:1])


class Pieces:
    """One lazy value for each partition. Nothing reaches the client but through ``collect``."""

    def __init__(self, parts: Iterable[Any]) -> None:
        self.parts = list(parts)

    def __len__(self) -> int:
        return len(self.parts)

    def map(self, function: Callable[..., Any], *others: "Pieces | Sequence[Any]") -> "Pieces":
        """Each of ``others`` has one value for each piece, or a single one for all."""
        lazy = [
            each.parts if isinstance(each, Pieces) else [*map(_opaque, each)] for each in others
        ]
        spread = [each * len(self) if len(each) == 1 else each for each in lazy]
        call = functools.partial(dask.delayed(_attempt, pure=False), _opaque(function))
        return Pieces(call(*arguments) for arguments in zip(self.parts, *spread, strict=True))

    def reduce(self, merge: Callable[..., Any]) -> "Pieces":
        """A single piece, by merging a few at a time."""
        parts, call = (
            self.parts,
            functools.partial(dask.delayed(_attempt, pure=False), _opaque(merge)),
        )
        while len(parts) > 1:
            parts = [call(*parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
        return Pieces(parts)

    def keep(self) -> "Pieces":
        """Compute now, and hold the values on the workers."""
        return Pieces(_run(dask.persist, self.parts))

    def collect(self) -> list[Any]:
        return [_raise_if_error(value) for value in _run(dask.compute, self.parts)]

    def as_frame(self, meta: pd.DataFrame) -> Any:
        parts = [dask.delayed(_raise_if_error, pure=False)(part) for part in self.parts]
        with dask.config.set({"dataframe.convert-string": False}):  # values keep their types
            return dd.from_delayed(parts, meta, verify_meta=False)

    def repartition(
        self,
        meta: pd.DataFrame,
        target_of: Callable[..., np.ndarray],
        count: int,
        *others: "Pieces",
        typed: bool = False,
    ) -> "Pieces":
        """Send each row of these frames to the new piece ``target_of(*others, frame)``.

        Dask's tasks move any object as it is. Its faster shuffle goes through Arrow, which is safe
        only if the frames are ``typed`` exactly as ``meta`` is, with no Python objects.
        """
        frame = self.map(functools.partial(_add_targets, target_of), *others).as_frame(
            _add_targets(lambda _: np.zeros(0), meta)
        )
        method = None if typed and object not in set(meta.dtypes) else "tasks"
        if count == 1:
            frame = frame.drop(columns=_TARGET).repartition(npartitions=1)
        else:
            frame = frame.set_index(_TARGET, divisions=[*range(count + 1)], shuffle_method=method)
        return Pieces(frame.to_delayed()).map(functools.partial(_restore_columns, meta.columns))


def _spelling(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dt.datetime):
        return (value.astimezone(dt.UTC) if value.tzinfo else value).isoformat()[:19]
    return repr(value) if isinstance(value, bytes | dt.date) else ""


def _hash_values(values: pd.Index) -> np.ndarray:
    if values.dtype.kind in "iufb":
        return pd.util.hash_array(values.to_numpy(dtype=float, na_value=np.nan) + 0.0)
    if isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex):
        return pd.util.hash_array(values.as_unit("s").asi8)
    objects = values.to_numpy(dtype=object)
    if values.inferred_type == "string":
        return pd.util.hash_array(objects, categorize=False)
    numeric = np.array([isinstance(each, numbers.Number | np.bool_) for each in objects], bool)
    found = pd.util.hash_array(np.array([*map(_spelling, objects)], object), categorize=False)
    found[numeric] = _hash_values(pd.Index(objects[numeric].astype(float)))
    return found


def hash_rows(frame: pd.DataFrame, columns: Sequence[Hashable]) -> np.ndarray:
    """A number that is the same for rows that are equal on ``columns``, in any partition.

    Dask's own hash would part ``1`` from ``1.0``, ``0.0`` from ``-0.0`` and None from NaN.
    """
    mixed = np.zeros(len(frame), np.uint64)
    for name, column in frame.items():
        if name in columns:
            if column.dtype.kind == "f":
                column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
            elif column.dtype == object or getattr(column.dtype, "storage", None) == "python":
                # Given nothing but text, pandas 2 compares it only as far as a NUL.
                column = pd.Series([*column, None], dtype=object)
            codes, values = column.factorize()
            of_value = np.append(_hash_values(values), np.uint64(0))
            mixed = pd.util.hash_array(mixed ^ of_value[codes[: len(frame)]])
    return mixed


def partition_of(columns: Sequence[Hashable], count: int, frame: pd.DataFrame) -> np.ndarray:
    """A ``target_of`` for ``Pieces.repartition``, once its first two arguments are bound."""
    return hash_rows(frame, columns) % np.uint64(count)

"""A trait's labels as plain values, since no model can be fitted to ranges and sets."""

import json
import re

import numpy as np
import pandas as pd

_RANGE = re.compile(r"\[(.+), (.+)\]|[<>]= (.+)")
_MEMBER = re.compile(r'"(?:[^"\\]|\\.)*"|[^,\s][^,]*')


def _middle(ends: list[str]) -> str:
    try:
        return repr(float(np.mean([float(end) for end in ends])))
    except ValueError:
        return str(pd.Series(pd.to_datetime(ends, format="ISO8601")).mean().isoformat())


def _readings(label: str) -> list[str | None]:
    """The values that a recipient might put in a label's place.

    >>> [_readings(each) for each in ("[30, 39]", ">= 7 or missing", '{a, "b, c"}', "681**")]
    [['34.5'], ['7.0'], ['a', 'b, c'], [None]]
    """
    label = label.removesuffix(" or missing")
    try:
        if found := _RANGE.fullmatch(label):
            ends = [end for end in found.groups() if end]
            try:
                return [_middle(ends)]
            except ValueError:  # of ordered categories
                return [*ends]
        if label.startswith("{") and label.endswith("}"):
            members = _MEMBER.findall(label[1:-1])
            return [
                None if each == "missing" else json.loads(each) if each[0] == '"' else each
                for each in members
            ] or [None]
    except ValueError:  # a value that only looks like a set
        return [label]
    return [None if label.endswith("*") else label]


def as_values(labels: pd.Series, people: pd.Series) -> pd.Series | None:
    """Each row's value, the same for all of a person's. None if no cell is a label."""
    if labels.dtype.kind != "O":
        return None
    codes, distinct = pd.factorize(labels)
    readings = [_readings(str(label)) for label in distinct]
    if all(each == [str(label)] for each, label in zip(readings, distinct, strict=True)):
        return None
    sizes = np.array([*map(len, readings), 1])
    values = np.array([*(value for each in readings for value in each), None], dtype=object)
    draws = np.random.default_rng(0).random(int(people.max()) + 1)[people.to_numpy()]
    chosen = (np.cumsum(sizes) - sizes)[codes] + (draws * sizes[codes]).astype(np.intp)
    return pd.Series(values[chosen], index=labels.index, dtype=object)

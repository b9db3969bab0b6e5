"""Labels for a trait that some people have several values of, as with an age or a slip of the pen.

A person shows one label on all their rows, so it has to hold every value that they have.
"""

import json

import numpy as np
import pandas as pd

from privnb._data._texts import distinct_texts
from privnb._data._values import value_text
from privnb.study._release._columns._cells import count_holders, distinct_pairs
from privnb.study._release._treatment import RARE


def _range_label(low: float, high: float, missing: bool) -> str:
    """Write a range as a table's release does.

    >>> _range_label(30, 39, False), _range_label(-np.inf, 0.5, True)
    ('[30, 39]', '<= 0.5 or missing')
    """
    first, last = (
        value_text(round(float(end), 10)) if np.isfinite(end) else "" for end in (low, high)
    )
    if not (first or last):
        return "*"
    text = f"[{first}, {last}]" if first and last else f">= {first}" if first else f"<= {last}"
    return f"{text} or missing" if missing else text


def _ranges(values: pd.Series, people: np.ndarray, classes: np.ndarray, k: int) -> pd.DataFrame:
    """Each class's ends: round numbers, and open where fewer than k people reach so far."""
    numbers = pd.Series(values.to_numpy(float, na_value=np.nan))
    own = numbers.groupby(people).agg(["min", "max"]).dropna()
    spread = np.ptp(numbers[np.isfinite(numbers)]) if np.isfinite(numbers).any() else 0
    step = 10.0 ** np.floor(np.log10(spread / 10)) if spread else 1.0
    step = max(step, 1.0) if (numbers.dropna() % 1 == 0).all() else step
    ends = numbers.groupby(classes).agg(["min", "max"])
    low, high = np.floor(ends["min"] / step) * step, np.ceil(ends["max"] / step) * step
    inner = own["min"].nsmallest(k).max(), own["max"].nlargest(k).min()
    few = len(own) < k
    low, high = (
        low.mask(few | (ends["min"] < inner[0]), -np.inf),
        high.mask(few | (ends["max"] > inner[1]), np.inf),
    )
    return pd.DataFrame({"low": low, "high": high})


def covering_labels(
    values: pd.Series, people: np.ndarray, class_of: np.ndarray, wanted: np.ndarray, k: int
) -> dict[int, str]:
    """A label for each ``wanted`` class that holds all the ``values`` of its ``people``.

    ``class_of`` is by person code, and -1 for those who are not being labelled.
    """
    inside = class_of[people] >= 0
    values, people = values[inside], people[inside]
    blank = np.setdiff1d(np.flatnonzero(class_of >= 0), people)
    missing = set(class_of[blank].tolist())
    if values.dtype.kind in "iuf":
        ends = _ranges(values, people, class_of[people], k).loc[wanted]
        return {at: _range_label(low, high, at in missing) for at, low, high in ends.itertuples()}
    codes, texts = distinct_texts(values)
    common = count_holders(codes, len(texts), people) >= k
    names = [
        _member(text) if shown else RARE
        for text, shown in zip(texts.to_pylist(), common, strict=True)
    ]
    members: dict[int, set[str]] = {at: set() for at in wanted.tolist()}
    for code, at in zip(
        *(each.tolist() for each in distinct_pairs(codes, class_of[people])), strict=True
    ):
        if at in members:
            members[at].add(names[code])
    return {
        at: "{"
        + ", ".join([*sorted(held - {RARE}), *held & {RARE}, *["missing"] * (at in missing)])
        + "}"
        for at, held in members.items()
    }


def _member(text: str) -> str:
    plain = (
        text.strip() == text
        and text not in ("", "missing", RARE)
        and set(text).isdisjoint(',"{}[]*\r\n')
    )
    return text if plain else json.dumps(text, ensure_ascii=False)

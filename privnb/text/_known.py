"""Finding given values, such as a table's own names and ids, among the words of its texts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._texts import distinct_texts
from privnb._data._values import BLANKS
from privnb.errors import InputError
from privnb.text import _lexicon as lexicon
from privnb.text._spans import KIND
from privnb.text._tokens import Tokens, folded, tokenize, with_plain_signs

_LONGEST_NAME = 6  # words
_NO_NAME_ALONE = lexicon.TITLES | lexicon.PARTICLES | lexicon.LANGUAGES["en"]


def known_values(known: Any) -> list[str]:
    """The different values of a list, Series or frame, as text."""
    if is_partitioned(known):
        raise InputError("known is a Dask collection. Pass known=values.compute().")
    return [value for value in dict.fromkeys(_flattened(known)) if value not in BLANKS]


def _flattened(known: Any) -> Iterator[str]:
    if isinstance(known, pd.DataFrame):
        known = [column for _, column in known.items()]
    elif isinstance(known, Mapping):
        known = [*known.items()]
    elif isinstance(known, pd.Series) and known.dtype != object:
        yield from distinct_texts(known)[1].to_pylist()
        return
    elif not pd.api.types.is_list_like(known):
        known = [known]
    single = []
    for value in known:
        if type(value) is not str and pd.api.types.is_list_like(value):
            yield from _flattened(value.tolist() if isinstance(value, np.ndarray) else value)
        else:
            single.append(value)
    yield from distinct_texts(pd.Series(single, dtype=object))[1].to_pylist()


def _has_a_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def _keys(spellings: Iterable[str]) -> list[str]:
    return [(word.lstrip("0") or "0") if word.isdigit() else folded(word) for word in spellings]


def _identifies_alone(word: str, in_a_name: bool) -> bool:
    """Whether one word of a longer value is removed by itself, as "Rose" of "Rose White" is."""
    if in_a_name:
        return len(word) > 1 and word not in _NO_NAME_ALONE
    return len(word) > 3 and word not in lexicon.word_ranks("en")


def _whole_values(
    text: np.ndarray, first: np.ndarray, value: np.ndarray, starts: np.ndarray, size: int
) -> np.ndarray:
    """The first and last word of each run that spells a value. Words are codes below ``size``.

    This walks down a trie of the values from every word at once, one level at a time.
    """
    found = [np.empty((0, 2), np.int64)]
    ends = np.r_[starts[1:], len(value)]
    places = np.arange(len(text))
    nodes, reached = np.zeros(len(starts), np.int64), np.zeros(len(text), np.int64)
    goes_on = np.r_[~first[1:], False]
    depth = 0
    while len(places) and len(starts):
        nodes, branches = pd.factorize(nodes * size + value[starts + depth])
        reached = pd.Index(branches).get_indexer(reached * size + text[places + depth])
        done = starts + depth + 1 == ends
        complete = places[np.isin(reached, nodes[done])]
        found.append(np.column_stack([complete, complete + depth]))
        alive = (reached >= 0) & goes_on[places + depth]
        places, reached = places[alive], reached[alive]
        nodes, starts, ends = nodes[~done], starts[~done], ends[~done]
        depth += 1
    return np.concatenate(found)


def known_spans(tokens: Tokens, values: list[str]) -> np.ndarray:
    """The spans of known values and of their telling words, in any case and with any accents."""
    given = tokenize([*map(with_plain_signs, values)])
    codes: dict[str, int] = {}
    text, value = (
        np.array([codes.setdefault(key, len(codes)) for key in _keys(each.spellings)], np.int64)[
            each.spelling
        ]
        for each in (tokens, given)
    )
    found = _whole_values(text, tokens.first, value, np.flatnonzero(given.first), len(codes))

    is_name = np.bincount(given.text, minlength=len(values)) <= _LONGEST_NAME
    is_name[given.text[given.where(_has_a_digit)]] = False
    is_name &= np.array(["@" not in each for each in values], bool)
    words, alone = [*codes], np.zeros(len(codes), bool)
    for in_a_name in (False, True):
        parts = np.intersect1d(value[is_name[given.text] == in_a_name], text)
        alone[parts] |= np.array([_identifies_alone(words[at], in_a_name) for at in parts], bool)
    singles = np.flatnonzero(alone[text])
    first, last = np.concatenate([found, np.column_stack([singles, singles])]).T
    digits = np.r_[0, np.cumsum(tokens.where(_has_a_digit))]
    kinds = np.where(digits[last + 1] > digits[first], KIND["ID"], KIND["NAME"])
    return np.column_stack([tokens.start[first], tokens.end[last], kinds])

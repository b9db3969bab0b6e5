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
from privnb.text._spans import KEPT, KIND
from privnb.text._tokens import Tokens, folded, tokenize, with_plain_signs

_COMMONEST = 200
_LONGEST_NAME = 5  # words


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


def _keys(spellings: Iterable[str]) -> list[str]:
    return [(word.lstrip("0") or "0") if word.isdigit() else folded(word) for word in spellings]


def _identifies_alone(word: str, in_a_name: bool) -> bool:
    """Whether one word of a longer value is removed by itself, as "Rose" of "Rose White" is."""
    if len(word) < 2 or word in lexicon.TITLES or word in lexicon.PARTICLES:
        return False
    rank = lexicon.word_ranks("en").get(word)
    if in_a_name:
        return rank is None or rank >= _COMMONEST or word in lexicon.english_names("first")
    return rank is None and len(word) >= 4


def _whole_values(
    text: np.ndarray, first: np.ndarray, value: np.ndarray, starts: np.ndarray, size: int
) -> np.ndarray:
    """Which words of the texts are in a run that spells a value. Words are codes below ``size``.

    This walks down a trie of the values from every word at once, one level at a time.
    """
    found = np.zeros(len(text), bool)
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
        found[(complete[:, None] + np.arange(depth + 1)).ravel()] = True
        alive = (reached >= 0) & goes_on[places + depth]
        places, reached = places[alive], reached[alive]
        nodes, starts, ends = nodes[~done], starts[~done], ends[~done]
        depth += 1
    return found


def known_kinds(tokens: Tokens, values: list[str]) -> np.ndarray:
    """Each word's kind if it is part of a known value, in any case and with any accents."""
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
    is_name[given.text[given.where(lambda word: not word.isalpha() and word.isascii())]] = False
    is_name &= np.array(["@" not in each for each in values], bool)
    words, alone = [*codes], np.zeros(len(codes), bool)
    for in_a_name in (False, True):
        parts = np.intersect1d(value[is_name[given.text] == in_a_name], text)
        alone[parts] |= np.array([_identifies_alone(words[at], in_a_name) for at in parts], bool)
    kinds = np.where(
        tokens.where(lambda word: any(map(str.isdigit, word))), KIND["ID"], KIND["NAME"]
    )
    return np.where(found | alone[text], kinds, KEPT).astype(np.int8)

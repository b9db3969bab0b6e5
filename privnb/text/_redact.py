"""``find`` and ``redact``: the union of what each way of finding identifiers finds."""

import os
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._people import owner_codes
from privnb._data._texts import distinct_texts
from privnb._reporting._notices import count_of, warn
from privnb.errors import InputError
from privnb.text._known import known_spans, known_values
from privnb.text._model import NameModel
from privnb.text._patterns import pattern_spans
from privnb.text._spans import KEPT, KINDS, kinds_at, merge, runs
from privnb.text._support import people_of_texts
from privnb.text._tokens import Tokens, previous, tokenize, with_plain_signs
from privnb.text._words import WordRules


@dataclass(frozen=True)
class _Findings:
    """Each row's text as a code, -1 if missing, and spans whose places are within their text."""

    codes: np.ndarray
    texts: list[str]
    spans: np.ndarray  # rows of start, end and kind, in order
    bounds: np.ndarray  # where the spans of each text begin and end


def _as_column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.Series):
        return values
    if is_partitioned(values):
        raise InputError(f"{name} is a Dask collection. Pass a pandas Series, from .compute().")
    flat = pd.api.types.is_list_like(values) and getattr(values, "ndim", 1) == 1
    if not flat or isinstance(values, Mapping | Set):
        raise InputError(
            f"{name} must be a Series or a list, not a {type(values).__name__}. "
            "Pass one column of the table, as in df[column]."
        )
    return pd.Series(list(values), dtype=object)


def _ids_by_row(person: Any, column: pd.Series) -> pd.Series:
    ids = _as_column(person, "person")
    if len(ids) != len(column):
        raise InputError(
            f"person has {count_of(len(ids), 'value')} for {count_of(len(column), 'text')}. "
            "Take both from the same table, as in df[notes].priv.redact(person=df[id])."
        )
    if isinstance(person, pd.Series) and not ids.index.equals(column.index):
        if not (
            ids.index.is_unique and column.index.is_unique and column.index.isin(ids.index).all()
        ):
            raise InputError(
                "person and the texts have different indexes. Take both from the same table, or "
                "match them by position with person=ids.to_numpy()."
            )
        return ids.reindex(column.index)
    return ids


def _with_words(tokens: Tokens, rules: WordRules, spans: np.ndarray) -> np.ndarray:
    """Widen the spans to whole words, add the words that the rules remove, and grow both."""
    harmless, spans = spans[spans[:, 2] == KEPT], spans[spans[:, 2] < KEPT]
    spared = kinds_at(tokens.start, tokens.end, harmless * [1, 1, 0]) < KEPT
    matched = kinds_at(tokens.start, tokens.end, spans)
    kinds, linked = rules.grow(np.where(matched < KEPT, matched, rules.kinds(spared)), spared)
    starts, removed = np.where(linked, previous(tokens.end), tokens.start), kinds < KEPT
    words = np.column_stack([starts[removed], tokens.end[removed], kinds[removed]])
    return merge(np.concatenate([spans, words]))


def _search(column: pd.Series, known: Any, person: Any, model: Any) -> _Findings:
    codes, distinct = distinct_texts(column)
    values, people = [] if known is None else known_values(known), None
    if person is not None:
        ids = _ids_by_row(person, column)
        people = people_of_texts(codes, owner_codes(ids))
        # Ids may be names. Numbers are left to the rules, or ids from 1 up would take every dose.
        values += [value for value in known_values(ids) if len(value) > 2 and not value.isdigit()]
    names = None if model is None else NameModel(model)

    texts = [text or "" for text in distinct.to_pylist()]
    plain = [*map(with_plain_signs, texts)]
    tokens = tokenize(plain)
    rules = WordRules(tokens, people)
    found = [pattern_spans(plain, tokens.offsets)]
    if values:
        found.append(known_spans(tokens, values))
    if names:
        found.append(names.spans(plain, tokens.offsets))
    spans = _with_words(tokens, rules, np.concatenate(found))

    bounds = np.searchsorted(spans[:, 0], tokens.offsets)
    spans[:, :2] -= np.repeat(tokens.offsets[:-1], np.diff(bounds))[:, None]
    if unread := int(np.isin(codes, tokens.text[rules.caseless]).sum()):
        warn(
            f"All writing in scripts without capitals, such as Chinese or Arabic, counts as an "
            f"identifier, since its names cannot be told apart. It is in "
            f"{count_of(unread, 'text')}."
        )
    return _Findings(codes, texts, spans, bounds)


def find(
    texts: Any,
    *,
    known: Any = None,
    person: Any = None,
    model: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Find what ``redact`` would remove from each text, and say where it is.

    Parameters
    ----------
    texts, known, person, model
        As for ``redact``.

    Returns
    -------
    pandas.DataFrame
        A row for each stretch, in order and without overlaps. ``row`` is the text's position,
        ``text[start:end]`` is the stretch, and ``kind`` is a guess at what it is.

    Examples
    --------
    >>> find(["No reply.", "Ann Lee called from 555-010-4477."])
       row  start  end   kind
    0    1      0    7   NAME
    1    1     20   32  PHONE
    """
    column = _as_column([texts] if isinstance(texts, str) else texts, "texts")
    found = _search(column, known, person, model)
    counts = np.append(np.diff(found.bounds), 0)[found.codes]
    start, end, kind = found.spans[runs(found.bounds[found.codes], counts)].T
    rows = np.repeat(np.arange(len(column)), counts)
    return pd.DataFrame({"row": rows, "start": start, "end": end, "kind": np.array(KINDS)[kind]})


def _replaced(text: str, spans: list[list[int]]) -> str:
    parts, done = [], 0
    for start, end, kind in spans:
        parts += [text[done:start], f"[{KINDS[kind]}]"]
        done = end
    return "".join([*parts, text[done:]])


def redact(
    texts: Any,
    *,
    known: Any = None,
    person: Any = None,
    model: str | os.PathLike[str] | None = None,
) -> Any:
    """Replace names, numbers, dates, addresses and unusual words in free text by their kind.

    A word stays if a dictionary has it and it is not written as a name, or if five people use it.
    So pass the whole column at once. Redaction guarantees nothing: it misses some identifiers, and
    a story can identify someone with no name in it.

    Parameters
    ----------
    texts
        A Series, a list or one text. A cell that is not text is read as it would be written.
    known
        A list, Series or frame of values to remove, such as the table's own names and ids. They
        are found as whole words, in any case, with or without accents. So is each part of a name.
    person
        Whose each text is, as a Series. With it, jargon that five people use is kept. Without it,
        many notes might be one person's, so more is removed.
    model
        The Hugging Face name or the folder of a model for named entities, whose names are removed
        too. This needs the ``models`` extra, and a name is downloaded on first use.

    Returns
    -------
    pandas.Series
        With the same index and name, and missing cells still missing. One text gives a ``str``.

    Examples
    --------
    >>> redact(["Ann Lee called from 555-010-4477.", "ask dr okafor about 3 May"]).tolist()
    ['[NAME] called from [PHONE].', 'ask dr [NAME] about [DATE]']
    """
    if isinstance(texts, str):
        return redact([texts], known=known, person=person, model=model).iloc[0]
    column = _as_column(texts, "texts")
    found = _search(column, known, person, model)
    redacted = [
        _replaced(text, found.spans[first:last].tolist())
        for text, first, last in zip(found.texts, found.bounds, found.bounds[1:], strict=False)
    ]
    cells = np.array([*redacted, None], object)[found.codes]
    result = pd.Series(cells, column.index, object, column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return result.astype("category")  # without the old categories, or their order
    holds_text = isinstance(column.dtype, pd.StringDtype) or column.dtype.kind == "U"
    return result.astype(column.dtype) if holds_text else result

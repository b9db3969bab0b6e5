"""The labels along each side of a table. A label that few people hold gives them away by itself."""

import numbers
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, encode, text_codes, totals
from privnb._data._roles import SHAPE_REASONS, identifiers_among
from privnb._data._scan import identifiers_in
from privnb._data._values import value_text
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._core._keys import reads_as_code
from privnb.table._hierarchy._labels import RARE, join_bands, range_label

TOTAL, MISSING = "Total", "(missing)"
_MANY_LABELS = 20
_LIFETIME = 120
_SHORTEST_SCALE = 5  # fewer whole numbers than this are likely to be codes, with no order


def label_text(value: Any) -> str:
    """Values that would be printed alike are one label, and blank text is missing."""
    if isinstance(value, float) and value % 1 > 0 and float(np.float32(value)) == value:
        value = float(str(np.float32(value)))  # Stata's 0.1 is not 0.10000000149011612
    text = value_text(value)
    return text if text.strip() else MISSING


def texts_of(domain: Domain) -> list[str]:
    return [*map(label_text, domain.values.tolist()), *[MISSING] * domain.has_missing]


@dataclass(frozen=True, eq=False)
class Side:
    """A column's published labels, sorted by their text. ``printed`` has their places as shown.

    ``merged`` has the labels of a scale's thin ends, by text. Pooled values are not listed.
    ``common`` labels tell a reader that ``threshold`` people have them, just by being there.
    """

    name: Hashable
    labels: list[Any]
    printed: list[int]
    merged: Mapping[str, str]
    is_pooled: bool
    common: list[bool]
    is_secret: bool

    def codes_of(self, column: pd.Series) -> np.ndarray:
        codes, domain = encode(column)
        places = {label_text(label): place for place, label in enumerate(self.labels)}
        found = [places.get(self.merged.get(t, t), places.get(RARE)) for t in texts_of(domain)]
        if None in found:
            raise InputError("The table changed while it was counted. Call .persist() on it first.")
        return np.array(found, np.intp)[codes]


def _is_public_scale(domain: Domain, values: list[Any]) -> bool:
    """Whether anyone could list the labels without the data, as they could ages or bands."""
    if all(isinstance(value, bool | np.bool_ | pd.Interval) for value in values):
        return True
    if all(isinstance(value, str) for value in values):
        return domain.kind == "ordered" and join_bands(values) is not None
    if not all(isinstance(value, numbers.Real) and value % 1 == 0 for value in values):
        return False
    return max(values) - min(values) <= _LIFETIME and not reads_as_code(domain.name)


def _end_label(values: list[Any], *, top: bool) -> str:
    first, last = values[0], values[-1]
    if isinstance(first, str):
        return str(join_bands(values))
    if not isinstance(first, pd.Interval):
        return range_label(first, None) if top else range_label(None, last)
    # Open, since the outer edge of pd.cut(column, 5) is one person's value.
    if top:
        return f">{'=' * first.closed_left} {value_text(first.left)}"
    return f"<{'=' * last.closed_right} {value_text(last.right)}"


def _merge_thin_ends(values: list[Any], rare: set[Any]) -> tuple[dict[Any, str], list[Any]]:
    """Top and bottom coding: the new label of each value that gets one, and the scale's two ends.

    Rare values join the nearest common one, or zeros would tell all about the only 97-year-old.
    """
    common = [at for at, value in enumerate(values) if value not in rare]
    if len(common) < 2:
        return {}, []
    if isinstance(values[0], numbers.Real) and len(values) < _SHORTEST_SCALE:
        return {}, []
    if not isinstance(values[0], str) and values != sorted(values):
        return {}, []
    merged: dict[Any, str] = {}
    for top, end in enumerate([values[: common[0] + 1], values[common[-1] :]]):
        if len(end) > 1:
            merged |= dict.fromkeys(end, _end_label(end, top=bool(top)))
    return merged, [values[0], values[-1]]


def _refuse_fine_column(domain: Domain, labels: int, threshold: int) -> None:
    name = domain.name
    if domain.kind == "date":
        fix = f"Use longer periods, as with df[{name!r}].dt.year"
    elif domain.is_ranged:
        fix = f"Make bands first, as with df[{name!r}] // 10 * 10 or pd.cut with your own edges"
    else:
        fix = "Group its values first, or leave it out of by"
    raise InputError(
        f"{list_names([name])} is too fine to tabulate: it has {labels:,} different values, and "
        f"most are shared by fewer than {threshold} people. {fix}."
    )


def _pool_of_threshold(
    named: Mapping[Any, Any], renamed: Mapping[Any, str], threshold: int, *, repeats: bool
) -> dict[Any, str]:
    """Pool the rare labels that are left, and then the next rarest until the pool is not rare.

    Where a person ``repeats``, the same few may hold all the labels, so their holders do not add.
    """
    held: Counter[Any] = Counter()
    for value, people in named.items():
        held[renamed.get(value, value)] += people
    pool = {label for label, people in held.items() if people < threshold or label is RARE}
    pooled = [people for value, people in named.items() if renamed.get(value, value) in pool]
    if 0 < len(pool) < len(held) and (max(pooled) if repeats else sum(pooled)) < threshold:
        pool.add(min(held.keys() - pool, key=lambda label: (held[label], label_text(label))))
    return {**renamed, **{value: RARE for value in named if renamed.get(value, value) in pool}}


def choose_labels(
    values: pd.Series, people: np.ndarray, threshold: int, secrets: list[Hashable], *, repeats: bool
) -> Side:
    """``people`` counts those who hold each of the ``values``, which may repeat.

    Beside a secret, no label may be rare: its zeros would tell the only 43-year-old's diagnosis.
    """
    beside_secret = any(name != values.name for name in secrets)
    codes, domain = encode(values)
    texts = texts_of(domain)
    alike, count = text_codes(np.array(texts, dtype=object))
    holders = totals(alike[codes], count, people)
    first = np.unique(alike, return_index=True)[1].tolist()
    raw = domain.values.tolist()
    named = {raw[at]: holders[alike[at]] for at in first if texts[at] not in (MISSING, RARE)}
    rare = {value for value, held in named.items() if held < threshold}
    is_scale = bool(named) and _is_public_scale(domain, list(named))
    is_measured = domain.is_ranged and not is_scale and not reads_as_code(domain.name)
    mostly_rare = 2 * sum(named[value] for value in rare) > holders.sum()
    # Pooled amounts or dates would mix the lowest with the highest.
    if len(named) >= _MANY_LABELS and (mostly_rare or (is_measured and 2 * len(rare) > len(named))):
        _refuse_fine_column(domain, len(named), threshold)
    if any(text.strip().casefold() == TOTAL.casefold() for text in texts):
        raise InputError(
            f"{list_names([domain.name])} has a category called {TOTAL!r}, which is the label of "
            "the margins. If its rows are totals of the others, drop them. Otherwise rename it, as "
            f"with df[{domain.name!r}].replace({TOTAL!r}, 'Total (category)')."
        )
    if is_scale:
        renamed, common = _merge_thin_ends(list(named), rare)
    else:
        renamed, common = dict.fromkeys(rare, RARE), [v for v in named if v not in rare]
    if beside_secret:
        renamed = _pool_of_threshold(named, renamed, threshold, repeats=repeats)
        common = [v for v in named if v not in rare or renamed.get(v) not in (None, RARE)]
    labels = [each for each in dict.fromkeys(renamed.get(v, v) for v in named) if each is not RARE]
    labels += [RARE] * (RARE in [*renamed.values(), *texts]) + [MISSING] * (MISSING in texts)
    known = {renamed.get(value, value) for value in common}
    if beside_secret and known and RARE in renamed.values():
        known.add(RARE)
    by_text = sorted(labels, key=label_text)
    places = {label: place for place, label in enumerate(by_text)}
    return Side(
        domain.name,
        by_text,
        [places[label] for label in labels],
        {label_text(value): label for value, label in renamed.items() if label is not RARE},
        RARE in renamed.values(),
        [label in known for label in by_text],
        values.name in secrets,
    )


def refuse_identifying_labels(side: Side, threshold: int, *, rows_by_guess: bool) -> None:
    """The name of a doctor or a school is a fair label, if people were counted and not rows."""
    labels = [label for label in side.labels if label_text(label) not in (RARE, MISSING)]
    if not labels:
        return
    column, name = pd.Series(labels * threshold, name=side.name), list_names([side.name])
    if found := identifiers_in(column):
        raise InputError(
            f"The labels of {name} hold {' and '.join(found)}, which the table would publish. "
            "Leave it out of by, or give its values other names first."
        )
    if not rows_by_guess:
        return
    reason = identifiers_among(column.to_frame(side.name), [side.name]).get(side.name)
    if reason and reason not in SHAPE_REASONS:
        raise InputError(
            f"{name} may identify people ({reason}), and the table would publish its values as "
            "labels. Leave it out of by. If it names groups, such as schools, say who a person "
            "is: name their id with person=, or pass person=False if each row is one."
        )

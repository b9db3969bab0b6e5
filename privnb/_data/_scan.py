"""The last check on a release: every cell is read for identifiers, whatever its column's role."""

from collections.abc import Callable, Hashable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._column_names import Vocabulary, reads_as_direct_identifier
from privnb._data._detectors import EMAIL, EMAILS, LOOKALIKES, NUMBERS, Detector
from privnb._data._texts import distinct_texts, matching
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError

_TRIAL = 300  # matches that are checked before a column is taken to be full of them
_FEWEST_NUMBERS = 5  # a few amounts can pass for identifiers by chance
_SUSPECT = r"@|\d(?:[ .()/-]{0,2}\d){6}|[A-Z]{2} ?\d\d[ A-Z\d]{5}|[A-Z]{5}\d{4}[A-Z]"
_DECIMAL_OR_TOKEN = r"^(?:[-+]?\d*\.\d+(?:[eE][-+]?\d+)?|[\da-f]*[a-f][\da-f]*)$"
_NUMBER = r"^[-+]?[\d.,]+$"
# A match is not part of a longer word, number or code.
_BEFORE = r"(?:^|[^0-9A-Za-z.-]|(?:^|\D)[.-])"
_AFTER = r"(?:$|[^0-9A-Za-z.-]|[.-](?:$|\D))"
_NOT_PERSONAL = Vocabulary(
    "amount total sum price cost value revenue sales income balance assets gdp population count "
    "bytes size minutes usage time timestamp date epoch code codes sku isbn upc ean gtin ndc "
    "barcode product item part fips geoid tract block parcel 金额 收入 时间 编码"
)


def _long_whole_numbers(column: pd.Series) -> pd.Series | None:
    """The numbers as integers, unless there is no chance that they are identifiers."""
    numbers = column.dropna().to_numpy(dtype=float if column.dtype.kind == "f" else None)
    if numbers.dtype.kind == "f":  # integers beside a blank are read as floats
        if not (np.abs(numbers) < 2.0**63).all() or (numbers != np.rint(numbers)).any():
            return None
        numbers = numbers.astype(np.int64)
    if not len(numbers) or numbers.max() < 10**6:
        return None
    trial = pd.unique(numbers[numbers >= 10**6])
    if len(trial) > 10 * _TRIAL and not identifiers_in(pd.Series(trial[:_TRIAL], name=column.name)):
        return None
    return pd.Series(numbers, name=column.name)


def _as_ascii_signs(texts: pa.Array) -> pa.Array:
    """Turn full-width signs, odd spaces and dashes into their ASCII counterparts."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return texts
    visible = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), r"\p{Cf}", "")
    return pc.replace_substring_regex(visible, r"[\p{Pd}\x{2212}]", "-")


def _detect(
    detector: Detector, texts: pa.Array, rivals: Callable[[Detector], int], fewest: int
) -> np.ndarray:
    """The positions of the texts that hold such a number."""
    found = np.flatnonzero(matching(texts, f"{_BEFORE}(?:{detector.pattern}){_AFTER}"))
    if not len(found):
        return found
    if detector.rivals:
        fewest = max(fewest, detector.fewest, int(np.ceil(detector.share * rivals(detector))))
    if detector.valid and len(found) >= fewest:

        def are_valid(places: np.ndarray) -> np.ndarray:
            cells = texts.take(places).to_pylist()
            return np.array([any(detector.matches(cell)) for cell in cells], dtype=bool)

        if len(found) > _TRIAL:
            trial = np.random.default_rng(0).choice(found, _TRIAL)
            if (are_valid(trial).mean() + 0.15) * len(found) < fewest:
                return found[:0]
        found = found[are_valid(found)]
    return found if len(found) >= fewest else found[:0]


def identifiers_in(column: pd.Series) -> dict[str, int]:
    """How many cells hold e-mail addresses and phone, national and card numbers, by kind.

    Every cell is read. Bare digits count only if the words before them, the column's name or its
    other numbers show what they are, since an amount or a code may look the same.

    >>> identifiers_in(pd.Series(["ask ann@example.org", "seen 2024-05-17", ["(555) 010-4477"]]))
    {'e-mail addresses': 1, 'phone numbers': 1}
    """
    numeric = column.dtype.kind in "iuf"
    cells = _long_whole_numbers(column) if numeric else column
    if cells is None or column.dtype.kind in "bcmM":
        return {}
    codes, texts = distinct_texts(cells)
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    every = _as_ascii_signs(texts)
    suspect = np.flatnonzero(matching(every, _SUSPECT))
    suspect = suspect[~matching(every.take(suspect), _DECIMAL_OR_TOKEN)]
    if not len(suspect):
        return {}
    texts = pc.replace_substring_regex(every.take(suspect), LOOKALIKES, "_")
    still = matching(texts, _SUSPECT)
    texts, counts = texts.filter(pa.array(still)), counts[suspect[still]]
    numbers = matching(every, _NUMBER)

    def rivals(detector: Detector) -> int:
        alike = matching(every, detector.rivals or "")
        return int((alike | numbers if detector.weak and numbers.mean() > 0.5 else alike).sum())

    found = {EMAILS: int(counts[matching(texts, EMAIL)].sum())}
    unclaimed = np.ones(len(texts), dtype=bool)
    labelled = reads_as_direct_identifier(column.name)
    impersonal = column.name in _NOT_PERSONAL
    for detector in NUMBERS:
        if detector.header and not (labelled and column.name in detector.header):
            continue
        if impersonal and (detector.weak or detector.header):
            continue
        fewest = (_FEWEST_NUMBERS if detector.weak else 2) if numeric and not detector.header else 1
        places = _detect(detector, texts, rivals, fewest)
        places = places[unclaimed[places]]
        unclaimed[places] = False
        found[detector.kind] = found.get(detector.kind, 0) + int(counts[places].sum())
    return {kind: count for kind, count in found.items() if count}


def refuse_identifiers(found: Mapping[Hashable, dict[str, int]]) -> None:
    """Raise if ``identifiers_in`` found anything in a column that is about to be released."""
    names = [name for name, kinds in found.items() if kinds]
    if not names:
        return
    findings = "; ".join(
        f"{list_names([name])} holds "
        + " and ".join(
            f"{kind} in {count_of(cells, 'cell')}" for kind, cells in found[name].items()
        )
        for name in names
    )
    raise InputError(
        f"Nothing was released, as {findings}. Leave that out with df.drop(columns={names!r}), or "
        f"release it as it is with keep={names!r}."
    )

"""Where in each text the detectors match."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data import _detectors as detectors
from privnb._data._texts import matching
from privnb._reporting._progress import Progress
from privnb.text._clinical import FALSE_ALARMS, MEASUREMENTS
from privnb.text._spans import KEPT, KIND, as_spans

_BATCH = 20_000
_KIND_OF = {detectors.CARDS: "CARD", detectors.NATIONAL: "ID", detectors.PHONES: "PHONE"}
_PLATFORM = re.compile(detectors.PLATFORM, re.I)
_COULD_BE_A_NUMBER = r"\d(?:[ .()/-]{0,2}\d){5}|[A-Z]{2} ?\d\d[ A-Z\d]{5}|[A-Z]{5}\d{4}[A-Z]"


def _place(match: re.Match[str], offset: int) -> tuple[int, int]:
    start, end = match.span("it" if "it" in match.re.groupindex else 0)
    return offset + start, offset + end


def _search(texts: list[str], offsets: list[int]) -> Iterator[tuple[int, int, int]]:
    """RE2 picks out the texts that hold a pattern, and Python's slower engine says where."""
    cells = pa.array(texts, pa.large_string())

    def search(pattern: str) -> Iterator[tuple[re.Match[str], int]]:
        matches = re.compile(pattern, re.I | re.A).finditer
        for at in np.flatnonzero(matching(cells, f"(?i){pattern}")).tolist():
            yield from ((match, offsets[at]) for match in matches(texts[at]))

    cleared = {_place(*found) for pattern in FALSE_ALARMS for found in search(pattern)}
    yield from ((*place, KEPT) for place in cleared)
    for pattern in MEASUREMENTS:
        yield from ((*_place(*found), KEPT) for found in search(pattern))
    for kind, patterns in detectors.IN_FREE_TEXT.items():
        for pattern in patterns:
            for match, offset in search(pattern):
                start, end = _place(match, offset)
                site = _PLATFORM.match(match[0]) if kind == "URL" else None
                if site:
                    yield start, start + site.end(), KEPT
                    start += site.end()
                if start < end and (start, end) not in cleared:
                    yield start, end, KIND[kind]
    yield from ((*_place(*found), KIND["NUMBER"]) for found in search(detectors.LONG_NUMBER))

    at_signs = list(search(detectors.AT_SIGN))
    written = pa.array([match[0] for match, _ in at_signs], pa.large_string())
    for found, is_email in zip(at_signs, matching(written, detectors.EMAIL), strict=True):
        yield *_place(*found), KIND["EMAIL" if is_email else "HANDLE"]

    # The detectors expect capitals in an IBAN. Changing only ASCII keeps every sign in its place.
    cells = pc.if_else(pc.ascii_is_lower(cells), pc.ascii_upper(cells), cells)
    suspects = np.flatnonzero(matching(cells, _COULD_BE_A_NUMBER))
    numbers = cells.take(suspects)
    # The others need a whole column to tell them from chance. LONG_NUMBER removes what they match.
    for detector in detectors.NUMBERS:
        if len(numbers) and not detector.header and detector.fewest == 1:
            code = KIND[_KIND_OF[detector.kind]]
            for at in np.flatnonzero(matching(numbers, detector.pattern)).tolist():
                for match in detector.matches(numbers[at].as_py()):
                    yield *_place(match, offsets[suspects[at]]), code


def pattern_spans(texts: list[str], offsets: np.ndarray) -> np.ndarray:
    """The spans of addresses, numbers, dates and whatever else has a shape of its own.

    A span of the kind ``KEPT`` is a measurement, or the start of a link to a well-known site.
    """
    spans = [as_spans([])]
    with Progress("Matching patterns", len(texts)) as progress:
        for at in range(0, len(texts), _BATCH):
            batch = slice(at, at + _BATCH)
            spans.append(as_spans(_search(texts[batch], offsets[batch].tolist())))
            progress.advance(_BATCH)
    return np.concatenate(spans)

"""Finding a column that is plainly a sampling weight, and not that of a body or a parcel."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import column_of, distinct_codes, distinct_counts
from privnb._data._column_names import household_columns, words_but_numbers
from privnb._reporting._notices import list_names
from privnb.table._core._roles import NamedColumns

_WEIGHT = "(?:weights?|wgts?|wght|wts?)"
_PURPOSE = (
    "(?:sampl(?:e|ing)|samp|smp|survey|svy|design|fnl|pop|population|expansion|grossing|household"
    "|hh|hhld|poststrat(?:ification)?|pstrat|psp|raked?|raking|calib(?:rated|ration)?|replicate"
    "|rep|probability|analysis|analytic|crosssectional|longitudinal|nonresponse|asec)"
)
# Those at the end are the names in NHANES, GSS, IPUMS, ACS, BRFSS, ESS and EU-SILC.
_PLAIN = re.compile(
    f"[a-z]*?{_PURPOSE}{_WEIGHT}|{_WEIGHT}{_PURPOSE}|(?:expansion|grossing|raising)factor"
    "|[pd]weight|pwgt|wt(?:int|mec|saf)(?:yr|prp)|wtss(?:all|nr|ps|nrps)?|wtfinl|p?wgtp"
    f"|(?:per|pers|resp|respondent|interview){_WEIGHT}|wtfa(?:sa|sc|a|c)?"
    "|llcpwt|anweight|hochrechnungsfaktor|ponderador|pesoamostral|factor(?:de)?expansion"
)
_POSSIBLE = re.compile(f"(?:final|person|base|case|ind|individual)?{_WEIGHT}")
_FEWEST_ROWS = 30


def _name(name: Hashable) -> str:
    return "".join(words_but_numbers(name))


def is_named_as_weight(name: Hashable) -> bool:
    return bool(_PLAIN.fullmatch(_name(name)))


def weight_candidates(named: NamedColumns, dtypes: Iterable[np.dtype]) -> list[Hashable]:
    """The numeric columns, not named by the user, whose names could be a sampling weight's."""
    unnamed = {*named.not_named(named.person)}
    return [
        name
        for name, dtype in zip(named.every, dtypes, strict=True)
        if name in unnamed and dtype.kind in "iuf"
        if is_named_as_weight(name) or _POSSIBLE.fullmatch(_name(name))
    ]


def weight_evidence(candidates: Sequence[Hashable], frame: pd.DataFrame) -> np.ndarray:
    """By candidate, counts that can be added over partitions and then given to ``with_weights``."""
    homes = [distinct_codes(column_of(frame, name)) for name in household_columns(frame.columns)]
    found = []
    for name in candidates:
        numbers = column_of(frame, name).to_numpy(dtype=float, na_value=np.nan)
        usable = np.isfinite(numbers) & (numbers > 0)
        housemates = differing = 0
        if homes and len(frame):
            values = distinct_counts(homes[0], 0, distinct_codes(column_of(frame, name)))
            housemates, differing = len(frame) - len(values), int((values - 1).sum())
        total, telling = numbers[usable].sum(), (numbers != 1).sum()
        found.append([len(frame), (~usable).sum(), total, housemates, differing, telling])
    return np.array(found, dtype=float)


def _is_plain(name: Hashable, evidence: np.ndarray) -> bool:
    """A bare ``weight`` is a survey's if it is scaled to a mean of 1, or housemates share it."""
    rows, unusable, total, housemates, differing, _ = evidence
    scaled = rows >= _FEWEST_ROWS and abs(total - (rows - unusable)) < 0.005 * (rows - unusable)
    shared = housemates >= _FEWEST_ROWS and differing <= 0.05 * housemates and not unusable
    return bool(is_named_as_weight(name) or scaled or shared)


def _rank(name: Hashable, evidence: np.ndarray) -> tuple[bool, ...]:
    """Last come a column of ones, replicates, a household's weight, and one not yet adjusted."""
    text = _name(name)
    is_replicate = text.startswith("rep") or text.endswith(("rep", "replicate"))
    return not evidence[-1], is_replicate, text.startswith("h"), text.startswith(("design", "dw"))


def with_weights(
    named: NamedColumns, candidates: Sequence[Hashable], evidence: np.ndarray
) -> NamedColumns:
    """Take the first plain sampling weight as such. Any other is never released as it is."""
    found = dict(zip(candidates, evidence, strict=True))
    plain = {name: not each[1] for name, each in found.items() if _is_plain(name, each)}
    if not plain or (not named.qi and len(named.not_named(named.person)) == len(plain)):
        return named
    usable = sorted(filter(plain.get, plain), key=lambda name: _rank(name, found[name]))
    weights, notices = named.weights, []
    if weights is None and usable:
        weights = usable[0]
        notices.append(
            f"Took {list_names([weights])} as the sampling weight, and averaged it within each "
            "class. Name another with `weights=`; `weights=False` takes none."
        )
    elif weights is None:
        first = next(iter(plain))
        notices.append(
            f"{list_names([first])} looks like a sampling weight, but some rows have none above 0. "
            f"To release it as one, drop those rows and pass `weights={first!r}`."
        )
    others = tuple(name for name in plain if name != weights)
    return replace(named, weights=weights, other_weights=others, notices=tuple(notices))

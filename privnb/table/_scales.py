"""Whether a sensitive column is a scale, along which t may count near values as alike."""

import re

from privnb._data._codes import Domain
from privnb._data._column_names import terms

DISTANCES = ("auto", "equal", "ordered")

_DEGREES = terms(
    "none no not at all very quite fairly somewhat slightly strongly extremely neither nor or to "
    "and than under over above below less more low lower lowest mid middle medium high higher "
    "highest top bottom small large minimal mild moderate moderately severe critical poor bad fair "
    "average good excellent never rarely seldom sometimes often usually always agree disagree "
    "neutral satisfied dissatisfied stage grade level i ii iii iv v k"
)


def is_scale(domain: Domain, distance: str) -> bool:
    """Whether the values' order counts.

    ``pandas.read_stata`` marks every labelled column as ordered, diagnoses and religions too. So
    unless the user vouches for it, the order of text counts only if the words are degrees.
    """
    if distance == "equal" or domain.kind == "category":
        return False
    if distance == "ordered" or domain.kind != "ordered":
        return True
    texts = " ".join(value for value in domain.values if isinstance(value, str))
    return _DEGREES.issuperset(re.findall(r"[^\W\d_]+", texts.lower()))

"""Finding the column or index level that says whose row it is."""

from collections.abc import Hashable

import pandas as pd

from privnb._data._roles import identifiers_among, repeating


def find_person(frame: pd.DataFrame) -> Hashable | None:
    """The column or index level that is the person's key, or None if each row is a person."""
    return next(iter(repeating(frame, identifiers_among(frame, frame.columns))), None)

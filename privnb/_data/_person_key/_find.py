"""The three steps on a pandas frame."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from privnb._data._people import index_levels, person_codes, person_column
from privnb._data._person_key._candidates import survey
from privnb._data._person_key._choice import choose_person
from privnb._data._person_key._repeats import (
    count_repeats,
    ids_to_inspect,
    rows_to_inspect,
    sample_positions,
)
from privnb._threads import by_column


def rows_at(frame: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """Some rows, indexed by position, with the index's levels as further columns."""
    rows = frame.take(positions)
    columns = [column for _, column in rows.items()]
    levels = index_levels(frame)
    columns += [person_column(rows, name) for name in levels]
    table = pd.DataFrame({at: c.set_axis(positions) for at, c in enumerate(columns)}, copy=False)
    table.attrs = frame.attrs
    return table.set_axis(pd.Index([*frame.columns, *levels], tupleize_cols=False), axis=1)


def find_person(frame: pd.DataFrame) -> Hashable | None:
    """The column or index level that is the person's key, or None if each row is a person.

    A key repeats, and either is named like one or keeps people's traits fixed.

    >>> visits = pd.DataFrame({"cust_no": [7, 7, 8], "town": ["Ayr", "Ayr", "Ayr"]})
    >>> find_person(visits), find_person(visits[1:])
    ('cust_no', None)
    """
    if len(frame) < 2:
        return None
    clues = survey(rows_at(frame, sample_positions(len(frame))))
    most = ids_to_inspect(len(clues.candidates))
    positions = np.arange(len(frame))
    repeats = by_column(
        lambda ids: count_repeats(person_codes(ids), positions, most),
        [person_column(frame, candidate.name) for candidate in clues.candidates],
        len(frame),
    )
    rows = rows_at(frame, rows_to_inspect(repeats, len(frame)))
    return choose_person(clues, repeats, rows, len(frame))

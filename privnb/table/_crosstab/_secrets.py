"""Columns whose labels are private. Zeros are published, and in a small row they name the label."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from privnb._data._codes import encode
from privnb._data._roles import roles
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._crosstab._counting import LabelCounts, Tally
from privnb.table._crosstab._labels import MISSING, Side, label_text, texts_of
from privnb.table._crosstab._layout import Layout


def guess_secrets(counts: LabelCounts) -> list[Hashable]:
    def is_secret(values: pd.Series) -> bool:
        labels = pd.Series(texts_of(encode(values)[1]), dtype=object)
        return bool(roles(labels.to_frame(values.name))["role"].iloc[0] == "sensitive")

    return [values.name for values, _ in counts if is_secret(values)]


def refuse_telling_rows(
    sides: Sequence[Side], layout: Layout, tally: Tally, threshold: int
) -> None:
    """Refuse to tell the diagnosis of the only man over 80, as a row of one ``*`` and zeros does.

    Pooling keeps each label common, but not each pair of labels. A reader cannot tell whose value
    is missing from the data, so those rows name nobody.
    """
    for table, grid in zip(layout.tables, layout.grids, strict=True):
        for axis, column in enumerate(table):
            others = [sides[at] for at in table if at != column]
            if not sides[column].is_secret or len(others) < 2 or len(sides[column].labels) < 2:
                continue
            named = [np.flatnonzero([label_text(x) != MISSING for x in s.labels]) for s in others]
            rows = np.moveaxis(grid, axis, -1)[np.ix_(*named)]
            filled, totals = (tally.people[rows[..., :-1]] > 0).sum(axis=-1), rows[..., -1]
            tells = (filled == 1) | (tally.people[totals] == 1)
            if (tells & (tally.known[totals] < threshold)).any():
                secret, names = sides[column].name, [side.name for side in others]
                raise InputError(
                    f"Fewer than {threshold} people share some labels of {list_names(names)}, and "
                    f"the zeros in their row would tell their {secret!r}. Group those labels "
                    "further, leave one column out, or ask for two tables: "
                    f"by={[[name, secret] for name in names]!r}. If {secret!r} is not private, "
                    "list only what is, as in sensitive=[]."
                )

"""Whose rows a masked frame has, once their key is dropped.

Without this, a later audit or release would count rows as people. New ids in the frame would join
each person's rows for the recipient too, and ``attrs`` are saved with Parquet, so it is kept here.
A frame is known by its index, which pandas shares until the rows are filtered or reordered.
"""

from collections import deque
from collections.abc import Hashable

import numpy as np
import pandas as pd

_LATEST: deque[tuple[pd.Index, Hashable, np.ndarray]] = deque(maxlen=32)


def remember_people(masked: pd.DataFrame, person: Hashable, people: np.ndarray) -> None:
    _LATEST.append((masked.index, person, people.astype(np.int32)))


def recall_people(frame: pd.DataFrame) -> tuple[Hashable, np.ndarray] | None:
    """The dropped key's name and each row's person, if these are a masked frame's rows."""
    for index, person, people in list(_LATEST):
        if frame.index.is_(index):
            return person, people.astype(np.intp)
    return None

"""The released sampling weight. An exact one can give away its stratum or its owner."""

from typing import Any

import numpy as np
import pandas as pd

from privnb.table._core._keys import KeyCounts
from privnb.table._kanon._recoding import Recoding
from privnb.table._kanon._typed._column import ClassMembers
from privnb.table._kanon._typed._debts import round_keeping_total


def class_weights(keys: KeyCounts, recoding: Recoding, dtype: Any) -> pd.Series:
    """By key, the mean weight of its class as a reader sees it, in a numeric ``dtype``."""
    classes = recoding.as_read()[0]
    members = ClassMembers.of(keys, np.where(recoding.class_of_key < 0, -1, classes))
    rows = np.bincount(members.classes, members.rows)
    means = np.bincount(members.classes, members.mass) / rows
    if dtype.kind in "iu":
        means = round_keeping_total(means, rows)
    return pd.Series(means[classes]).astype(dtype)

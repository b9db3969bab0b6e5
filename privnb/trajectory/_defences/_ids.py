"""The new ids of a release."""

import secrets

import numpy as np
import pandas as pd

from privnb.dp._core import uniform

NEW_ID_PREFIX = "anon-"
OLD_IDS_KEPT = "The old ids say who is who: measure with this table, never publish it."


def draw_new_ids(users: int) -> tuple[pd.Index, np.ndarray]:
    """Return new ids in order, such as ``anon-3fa9c1d2-07``, and each user's number among them.

    The numbers are in a secret order, and the middle part is drawn for each release. So a new id
    is never taken for an old one, or for one of another release, even once saved and read back.
    """
    stem, digits = NEW_ID_PREFIX + secrets.token_hex(4), len(str(users - 1))
    ids = pd.Index([f"{stem}-{number:0{digits}}" for number in range(users)])
    return ids, np.argsort(uniform(2**62, users))

"""The released household ids, and the check of what they join."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._people import NOBODY
from privnb.table._verify import group_numbers, number_values, require


def renumber(
    households: np.ndarray, order: np.ndarray, dtype: Any, rng: np.random.Generator
) -> tuple[np.ndarray, pd.Series]:
    """Give the rows at ``order`` by household, and their new ids, which are drawn from 1 up.

    The old ones often spell out a district or a street. Text stays text, and blanks stay blank.
    """
    codes = pd.factorize(pd.Series(households[order]).where(households[order] != NOBODY))[0]
    numbers = np.append(rng.permutation(codes.max() + 1) + 1, codes.max() + 2)[codes]
    together = np.argsort(numbers, kind="stable")
    blank = codes[together] < 0
    ids = pd.Series(pd.arrays.IntegerArray(numbers[together], blank))
    if pd.api.types.is_string_dtype(dtype):
        ids = ids.astype("string").astype(dtype).where(~blank)
    elif dtype.kind == "f" or not blank.any():
        ids = ids.astype(float if dtype.kind == "f" else np.int64)
    return order[together], ids


def check_households(
    release: pd.DataFrame, name: Hashable, given: np.ndarray, shared: Sequence[Hashable], k: int
) -> None:
    """Raise ``CheckFailed`` unless the ids join whom the ``given`` ones did, housemates agree on
    the ``shared`` columns, and k households have each combination of those."""
    ids = number_values(dict(release.items())[name])[0]
    require(((ids < 0) == (given < 0)).all(), "household ids that went blank, or appeared")
    table = pd.DataFrame({"new": ids, "old": given})
    table["traits"] = group_numbers(release, shared) if shared else 0
    homes = table[ids >= 0].drop_duplicates()
    joins = homes[["new", "old"]].drop_duplicates()
    require(joins["new"].is_unique and joins["old"].is_unique, "households that were mixed up")
    require(homes["new"].is_unique, "housemates who disagree about what they share")
    sizes = homes["traits"].value_counts().reindex(table["traits"].unique(), fill_value=0)
    require(not shared or sizes.min() >= k, f"traits that under {k} households share")

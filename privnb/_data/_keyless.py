"""A masked frame whose people have several rows, and whose key has been dropped.

A later audit or release would count its rows as people. New ids in the frame would join each
person's rows for the recipient too, and ``attrs`` are saved with Parquet, so its type says it:
pandas hands that on to whatever is made from the frame, and no file holds it.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from privnb.errors import InputError


@dataclass(frozen=True, eq=False)
class _DroppedKey:
    name: Hashable
    people: np.ndarray
    index: pd.Index  # pandas shares it until the rows are filtered or reordered


class KeylessFrame(pd.DataFrame):
    _metadata: ClassVar[list[str]] = ["_dropped_key"]
    _dropped_key: _DroppedKey | None = None

    @property
    def _constructor(self) -> type["KeylessFrame"]:
        return KeylessFrame

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickle the cells alone."""
        return pd.DataFrame, (pd.DataFrame(self),)


def without_key(masked: pd.DataFrame, key: Hashable, people: np.ndarray) -> pd.DataFrame:
    """Let later calls know the ``people`` of ``masked``, if its rows no longer show them."""
    if key in list(masked.columns) or np.bincount(people[people >= 0]).max(initial=0) < 2:
        return masked
    keyless = KeylessFrame(masked)
    keyless._dropped_key = _DroppedKey(key, people, keyless.index)
    return keyless


def recall_people(frame: Any) -> tuple[Hashable, np.ndarray] | None:
    """The dropped key's name and each row's person, if these are still a masked frame's rows."""
    key = frame._dropped_key if isinstance(frame, KeylessFrame) else None
    return (key.name, key.people) if key and frame.index.is_(key.index) else None


def refuse_keyless(frame: Any) -> None:
    """Refuse to take the rows of a masked frame for people."""
    if isinstance(frame, KeylessFrame):
        key = repr(frame._dropped_key.name) if frame._dropped_key else "their key"
        raise InputError(
            f"People have several rows in this frame, and masking dropped {key}, so they cannot "
            f"be counted. Pass keep=[{key}] to the masking calls before this one, or pass "
            "person=False here to take each row for a person."
        )

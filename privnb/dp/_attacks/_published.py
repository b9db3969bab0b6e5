"""Read a block's published tables as facts about how many people hold each possible record."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._values import is_missing
from privnb._reporting._notices import list_names
from privnb.dp._core._noise import exact
from privnb.errors import InputError

_MOST_RECORDS = 100_000
_MOST_PEOPLE = 10_000
_LARGEST = 10**9  # keeps every sum inside the solver's integers
_LABELS = ("id", "group", "name")


@dataclass(frozen=True)
class PublishedStatistic:
    """One published line. ``members`` masks the possible records; a suppressed count is None."""

    members: np.ndarray
    count: int | None
    medians: dict[Hashable, Fraction]
    means: dict[Hashable, Fraction]


def _ends(pair: Any, name: Hashable) -> tuple[int, int]:
    whole = len(pair) == 2 and all(isinstance(end, int | np.integer) for end in pair)
    if not whole or not -_LARGEST <= pair[0] <= pair[1] <= _LARGEST:
        raise InputError(
            f"A range of {name!r} must be two whole numbers in order, each below a billion."
        )
    return int(pair[0]), int(pair[1])


class RecordUniverse:
    """Every record that the attributes allow, one to a row of ``records``."""

    def __init__(self, attributes: Any) -> None:
        if not isinstance(attributes, Mapping) or not attributes:
            raise InputError(
                "attributes must map each column to a list of values or a (low, high) tuple, as "
                'in {"age": (0, 125), "sex": ["F", "M"]}.'
            )
        self._values: dict[Hashable, Any] = {}
        self._ranges = [name for name, values in attributes.items() if isinstance(values, tuple)]
        for name, values in attributes.items():
            if name in self._ranges:
                low, high = _ends(values, name)
                self._values[name] = range(low, min(high, low + _MOST_RECORDS) + 1)
            elif isinstance(values, list) and values and all(map(pd.api.types.is_scalar, values)):
                self._values[name] = list(dict.fromkeys(values))
            else:
                raise InputError(f"Give {name!r} a list of values or a (low, high) tuple.")
        if math.prod(map(len, self._values.values())) > _MOST_RECORDS:
            raise InputError(
                f"The attributes allow more than {_MOST_RECORDS:,} different records. Leave out "
                "an attribute, narrow a range, or count it in larger units."
            )
        product = pd.MultiIndex.from_product(list(self._values.values()), names=list(self._values))
        self.records = product.to_frame(index=False)

    def matching(self, where: Any) -> np.ndarray:
        """Which records meet every condition: a value, a list of values, or a range."""
        if not isinstance(where, Mapping):
            raise InputError('A condition must be a dict such as {"sex": "F", "age": (18, 125)}.')
        members = np.ones(len(self.records), dtype=bool)
        for name, wanted in where.items():
            if name not in self._values:
                raise InputError(
                    f"A condition names {name!r}, which is not among the attributes. Choose from "
                    f"{list_names(self._values)}."
                )
            several = isinstance(wanted, list | tuple)
            if name in self._ranges:
                ends = _ends(wanted if several else (wanted, wanted), name)
                members &= self.records[name].between(*ends).to_numpy()
                continue
            wanted = wanted if several else [wanted]
            if not all(value in self._values[name] for value in wanted):
                raise InputError(
                    f"A condition asks for a value of {name!r} that attributes does not list. "
                    "Add it there, or correct its spelling."
                )
            members &= self.records[name].isin(wanted).to_numpy()
        return members

    def _statistic(self, line: Any) -> PublishedStatistic:
        if not isinstance(line, Mapping) or "count" not in line:
            raise InputError('Each statistic must be a dict with a "count": None if suppressed.')
        kinds = ("median", "mean")
        figures = {f"{kind}_{name}": (kind, name) for name in self._ranges for kind in kinds}
        unknown = [key for key in line if key not in (*figures, *_LABELS, "where", "count")]
        if unknown:
            raise InputError(
                f"A statistic has {list_names(unknown)}, which is not understood. Use "
                f"{list_names(['where', 'count', *figures, *_LABELS], 20)}. A median or a mean "
                "needs its attribute given as a (low, high) tuple."
            )
        count = None if is_missing(line["count"]) else check_count(line["count"], "count", least=0)
        if (count or 0) > _MOST_PEOPLE:
            raise InputError(f"The attack is for small areas, of at most {_MOST_PEOPLE:,} people.")
        found: dict[str, dict[Hashable, Fraction]] = {kind: {} for kind in kinds}
        for key, (kind, name) in figures.items():
            if is_missing(line.get(key)):
                continue
            if not count:
                raise InputError(f"A statistic has {key} but no count above 0. Give its count.")
            if not (isinstance(line[key], numbers.Real) and abs(line[key]) <= _LARGEST):
                raise InputError(f"{key} must be a number below a billion, or None.")
            found[kind][name] = exact(line[key])
        members = self.matching({} if is_missing(line.get("where")) else line["where"])
        return PublishedStatistic(members, count, medians=found["median"], means=found["mean"])

    def statistics(self, lines: Any) -> list[PublishedStatistic]:
        if isinstance(lines, pd.DataFrame):
            lines = lines.to_dict("records")
        if not isinstance(lines, Iterable):
            raise InputError("statistics must be a list of dicts, one for each published line.")
        return [self._statistic(line) for line in lines]

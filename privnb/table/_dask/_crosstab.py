"""Counting a crosstab on Dask. The client receives the labels to publish, and figures by cell."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import column_of
from privnb.table._crosstab._counting import Gather, Records
from privnb.table._crosstab._request import CrosstabRequest
from privnb.table._dask._person import find_partitioned_person
from privnb.table._dask._source import PERSON, partitions, portable, restore_type


def _piece_of_person(count: int, part: pd.DataFrame) -> np.ndarray:
    """Rows with no id may go anywhere."""
    hashes = part[PERSON].to_numpy(np.int64)
    return np.asarray(np.where(hashes == 0, np.arange(len(part)), hashes >> 1) % count)


def _records(types: pd.DataFrame, request: CrosstabRequest, part: pd.DataFrame) -> Records:
    plain = portable(part)
    return Records(
        [restore_type(types, column_of(plain, name)) for name in request.columns],
        None if request.values is None else column_of(plain, request.values),
        plain[PERSON].to_numpy(np.int64) if PERSON in plain else None,
    )


def gather_on_workers(frame: Any, request: CrosstabRequest) -> tuple[Hashable | None, Gather]:
    """Settle who a person is, and bring each one's rows together so that counts add up."""
    person = find_partitioned_person(frame) if request.person is None else request.person
    person = None if person is False else person
    request.refuse_person_as_label(person)
    names = [*request.by, *([] if request.values is None else [request.values])]
    pieces = partitions(frame, names, person)
    if person is not None and len(pieces) > 1:
        meta = portable(frame._meta[names]).assign(**{PERSON: np.zeros(0, np.int64)})
        target = partial(_piece_of_person, len(pieces))
        pieces = pieces.map(portable).repartition(meta, target, len(pieces)).keep()
    records = pieces.map(partial(_records, frame._meta, request))

    def gather(
        count: Callable[..., Any], merge: Callable[..., Any], finish: Callable[..., Any]
    ) -> Any:
        return records.map(count).reduce(merge).map(finish).collect()[0]

    return person, gather

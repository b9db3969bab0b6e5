"""Ids that name one person twice, as when files that were read with other types are joined."""

import pandas as pd

from privnb.errors import InputError


def refuse_split_ids(distinct: pd.Index, where: str) -> None:
    """Counted apart, ``7`` and ``"7"`` would be two people who hide each other.

    This reads the data, so it is not for differentially private code.
    """
    if distinct.inferred_type == "categorical":
        distinct = distinct.astype(object)
    if distinct.dtype != object or distinct.inferred_type == "string":
        return
    texts = {each for each in distinct if isinstance(each, str)}
    others = {each for each in distinct if not isinstance(each, str)}
    if texts and (
        not texts.isdisjoint(map(str, others)) or not others.isdisjoint(map(_as_number, texts))
    ):
        raise InputError(
            f"{where} holds some ids both as text and as another type, such as '7' and 7, so one "
            "person would count as two. Give all ids one type and spelling: load each file with "
            "dtype=str for that column."
        )


def _as_number(text: str) -> float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text

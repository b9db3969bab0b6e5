"""Pay for an answer once, and give it again for nothing when it is asked for by name.

The data is never fingerprinted. If an unchanged table replayed and a changed one paid, asking again
without one person would show whether they are in it.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.dp._core._budget import Budget, check_budget
from privnb.dp._core._ledger import AnswerRecord
from privnb.dp._core._tokens import Key, labels_of, token_of
from privnb.errors import InputError

GUESSED = "whether the person is guessed"  # not stored by releases that guessed none


@dataclass(frozen=True)
class Answer:
    """``figures`` has a row for each of ``keys`` and each thing asked: estimate, low and high."""

    keys: Sequence[Key]
    figures: np.ndarray
    notices: Sequence[str]


def old_defaults(budget: Any, name: Any, schema: pd.DataFrame) -> dict[str, Any]:
    """Return what leaving arguments out meant for an answer stored before people were found.

    It is empty for any other answer, and if none is stored under ``name``.
    """
    if not (isinstance(budget, Budget) and isinstance(name, str)):
        return {}
    with budget._ledger.open() as ledger:
        stored = ledger.find_answer(name)
    try:
        if not stored or GUESSED in (before := dict(json.loads(stored.arguments))):
            return {}
        names = {token_of(column): column for column in schema.columns}
        columns = [names.get(token) for token in _tuples(before["columns"])]
    except (ValueError, TypeError, KeyError):  # which the replay will report
        return {}
    defaults: dict[str, Any] = {"person": False, "max_rows": 1, "max_groups": 1}
    if columns and None not in columns:
        defaults["columns"] = columns  # other names may since have come to read as identifiers
    return defaults


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _damage_error(name: str) -> InputError:
    return InputError(
        f"The answer stored as {name!r} is damaged, and was left as it is. Restore the "
        "ledger from a backup, or pay for a new answer under another name."
    )


def _decode(stored: AnswerRecord, name: str) -> tuple[dict[str, Any], Answer]:
    """Read back the arguments and the answer."""
    try:
        arguments, kept = dict(json.loads(stored.arguments)), json.loads(stored.answer)
        keys, notices = _tuples(kept["keys"]), [str(notice) for notice in kept["notices"]]
        return arguments, Answer(keys, np.array(kept["figures"], float).reshape(-1, 3), notices)
    except (ValueError, TypeError, KeyError):
        raise _damage_error(name) from None


class StoredAnswer(NamedTuple):
    """One statistic of at most one column. ``figures`` has (estimate, low, high) for each key."""

    time: datetime
    eps: float
    stat: str
    column: Any
    bounds: tuple[float, float] | None
    by: list[Any]
    keys: list[list[Any]]
    figures: np.ndarray


def _labels(tokens: Any) -> list[Any]:
    return list(labels_of(_tuples(tokens), np.dtype(object)))


def stored_answers(budget: Budget, names: str = ".*") -> dict[str, StoredAnswer]:
    """Read back the single statistics that were paid for under a ``name=``, at no cost.

    Parameters
    ----------
    budget : the budget that was charged.
    names : a regular expression that the whole name must match.

    Returns
    -------
    Each answer by its name, the oldest first. For an answer of several statistics or columns,
    repeat its call instead.

    Examples
    --------
    >>> import pandas as pd
    >>> budget = Budget(1.0)
    >>> _ = pd.Series([34, 51, 29]).priv.laplace(0.5, "count", budget=budget, name="patients")
    >>> stored_answers(budget)["patients"].eps
    0.5
    """
    with budget._ledger.open() as ledger:
        wanted = filter(re.compile(names, re.S).fullmatch, ledger.answer_names())
        found = {name: ledger.find_answer(name) for name in wanted}
    answers = {}
    for name, stored in found.items():
        assert stored is not None
        asked, answer = _decode(stored, name)
        try:
            if len(asked["stat"]) > 1 or len(asked["columns"]) > 1:
                continue
            answers[name] = StoredAnswer(
                time=stored.time,
                eps=float(Fraction(asked["eps"])),
                stat=asked["stat"][0],
                column=next(iter(_labels(asked["columns"])), None),
                bounds=next(iter(_tuples(asked["bounds"])), None),
                by=_labels(asked["by"]),
                keys=[_labels(key) for key in answer.keys],
                figures=answer.figures,
            )
        except (ValueError, TypeError, LookupError):
            raise _damage_error(name) from None
    return answers


def _replay(stored: AnswerRecord, name: str, arguments: str, cost: str) -> Answer:
    before, answer = _decode(stored, name)
    if changed := [each for each, now in json.loads(arguments).items() if before.get(each) != now]:
        raise InputError(
            f"The name {name!r} belongs to a query that differs in {list_names(changed)}. Give the "
            "same arguments to replay it, or another name to pay for a new answer."
        )
    replay = (
        f"This is the answer stored as {name!r} at {stored.time:%Y-%m-%d %H:%M} UTC, {cost}. "
        "For data that has changed since, use a new name."
    )
    if GUESSED not in before:
        replay += (
            " It was made when person=, max_rows= and max_groups= were not found for you, and its "
            "intervals do not allow for what was cut off."
        )
    return replace(answer, notices=[replay, *answer.notices])


def replay_or_pay(
    budget: Any, name: Any, asked: Mapping[str, Any], pay_and_measure: Callable[[], Answer]
) -> Answer:
    """Return the answer stored as ``name``, if it was ``asked`` alike; or pay, and store one."""
    if not (isinstance(name, str) and name):
        raise InputError("name must be some text, such as name='mean pay'.")
    if budget is None:
        raise InputError(
            "name= stores the answer in a budget, but none was given. Pass "
            "budget=privnb.Budget(epsilon, path='budget.sqlite') as well."
        )
    budget, arguments = check_budget(budget), json.dumps(asked)
    with budget._ledger.open() as ledger:
        stored = ledger.find_answer(name)
    if stored:
        return _replay(stored, name, arguments, "replayed at no cost without reading the table")
    answer = pay_and_measure()
    with budget._ledger.open(write=True) as ledger:
        if not (stored := ledger.find_answer(name)):
            figures = answer.figures.tolist()
            kept = {"keys": answer.keys, "figures": figures, "notices": answer.notices}
            ledger.store_answer(name, arguments, json.dumps(kept))
            return answer
    return _replay(stored, name, arguments, "by another call made at the same time; both paid")

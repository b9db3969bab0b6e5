"""Pay for an answer once, and give it again for nothing when it is asked for by name.

The data is never fingerprinted. If an unchanged table replayed and a changed one paid, asking again
without one person would show whether they are in it.
"""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._reporting._notices import listed, warn
from privnb._reporting._progress import Progress
from privnb.dp._core._budget import Budget, charge, check_budget
from privnb.dp._core._cells import labels_of, token_of
from privnb.dp._core._ledger import Stored
from privnb.dp._queries._answers import Answer
from privnb.dp._queries._query import Query
from privnb.errors import InputError

_GUESSED = "whether the person is guessed"  # not stored by releases that guessed none


def arguments_of(query: Query) -> dict[str, Any]:
    """What makes two queries the same. Ledgers store this, so its keys must keep their meaning."""
    selection = query.selection
    return {
        "function": query.mechanism,
        "eps": str(query.cost.eps),
        "delta": str(query.cost.delta),
        "stat": query.stats,
        "columns": [token_of(column) for column in selection.columns],
        "by": [token_of(column) for column in selection.by],
        "bounds": [query.bounds.get(column) for column in selection.columns],
        "keys": selection.keys,
        "person": token_of(selection.person),
        "max_rows": query.max_rows,
        "max_groups": query.max_groups,
        "confidence": query.confidence,
        _GUESSED: selection.guessed or None,
    }


def as_stored(
    asked: Mapping[str, Any], schema: pd.DataFrame, budget: Any, name: Any
) -> dict[str, Any]:
    """The arguments of a call, with those that are left out as they were for its stored answer.

    Before people and limits were found, leaving them out meant that each row is a person, and 1.
    """
    if not (isinstance(budget, Budget) and isinstance(name, str)):
        return dict(asked)
    with budget._ledger.open() as page:
        stored = page.stored(name)
    try:
        before = dict(json.loads(stored.arguments)) if stored else {_GUESSED: None}
        measured = _tuples(before["columns"]) if _GUESSED not in before else None
        names = {token_of(column): column for column in schema.columns}
        columns = None if measured is None else [names.get(token) for token in measured]
    except (ValueError, TypeError, KeyError):  # which the replay will report
        return dict(asked)
    if columns is None:
        return dict(asked)
    then: dict[str, Any] = {"person": False, "max_rows": 1, "max_groups": 1}
    if columns and None not in columns and not isinstance(asked.get("bounds"), Mapping):
        then["columns"] = columns  # other names may since have come to read as identifiers
    return {key: then.get(key) if value is None else value for key, value in asked.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _encoded(answer: Answer) -> str:
    figures = answer.figures.tolist()
    return json.dumps({"keys": answer.keys, "figures": figures, "notices": answer.notices})


def _damaged(name: str) -> InputError:
    return InputError(
        f"The answer stored as {name!r} is damaged, and was left as it is. Restore the "
        "ledger from a backup, or pay for a new answer under another name."
    )


def _decode(stored: Stored, name: str) -> tuple[dict[str, Any], Answer]:
    """The arguments and the answer."""
    try:
        arguments, kept = dict(json.loads(stored.arguments)), json.loads(stored.answer)
        keys, notices = _tuples(kept["keys"]), [str(notice) for notice in kept["notices"]]
        return arguments, Answer(keys, np.array(kept["figures"], float).reshape(-1, 3), notices)
    except (ValueError, TypeError, KeyError):
        raise _damaged(name) from None


class StoredAnswer(NamedTuple):
    """One statistic of at most one column. ``figures`` has a row for each of ``keys``."""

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


def stored_answers(budget: Budget, names: re.Pattern[str]) -> dict[str, StoredAnswer]:
    """The single statistics that are stored under such names, the oldest first. Costs nothing."""
    with budget._ledger.open() as page:
        found = {name: page.stored(name) for name in page.names() if names.fullmatch(name)}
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
            raise _damaged(name) from None
    return answers


def _replayed(stored: Stored, name: str, arguments: str, cost: str) -> Answer:
    before, answer = _decode(stored, name)
    if changed := [each for each, now in json.loads(arguments).items() if before.get(each) != now]:
        raise InputError(
            f"The name {name!r} belongs to a query that differs in {listed(changed)}. Give the "
            "same arguments to replay it, or another name to pay for a new answer."
        )
    replay = (
        f"This is the answer stored as {name!r} at {stored.time:%Y-%m-%d %H:%M} UTC, {cost}. "
        "For data that has changed since, use a new name."
    )
    if _GUESSED not in before:
        replay += (
            " It was made when person=, max_rows= and max_groups= were not found for you, and its "
            "intervals do not allow for what was cut off."
        )
    return replace(answer, notices=[replay, *answer.notices])


def _check_name(name: Any, budget: Any) -> str:
    if not (isinstance(name, str) and name):
        raise InputError("name must be some text, such as name='mean pay'.")
    if budget is None:
        raise InputError(
            "name= stores the answer in a budget, but none was given. Pass "
            "budget=privnb.Budget(epsilon, path='budget.sqlite') as well."
        )
    return name


def _named(
    budget: Budget, name: str, arguments: str, pay_and_measure: Callable[[], Answer]
) -> Answer:
    with budget._ledger.open() as page:
        stored = page.stored(name)
    if stored:
        return _replayed(stored, name, arguments, "replayed at no cost without reading the table")
    answer = pay_and_measure()
    with budget._ledger.open(write=True) as page:
        if not (stored := page.stored(name)):
            page.store(name, arguments, _encoded(answer))
            return answer
    return _replayed(stored, name, arguments, "by another call made at the same time; both paid")


@contextmanager
def _showing_time() -> Iterator[None]:
    """Progress as the time taken, from a thread: a share of the rows would tell their number."""
    finished = threading.Event()
    with Progress("Measuring") as progress:

        def tick() -> None:
            while not finished.wait(0.5):
                progress.advance()

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()


def paid_answer(
    query: Query,
    measure: Callable[[], Answer],
    *,
    budget: Any,
    name: Any,
    description: str,
    arguments: Mapping[str, Any],
) -> Answer:
    """Charge the budget, then call ``measure``, the first step to read a value; or replay."""

    def pay_and_measure() -> Answer:
        line = description if name is None else f"{name} ({description})"
        keys = " if you list the groups with keys=" * (query.selection.keys is None)
        charge(budget, line, query.cost, without_delta=f"Laplace noise needs none{keys}.")
        with _showing_time():
            answer = measure()
        return replace(answer, notices=[*query.notices, *answer.notices])

    if name is None:
        answer = pay_and_measure()
    else:
        name = _check_name(name, budget)
        answer = _named(check_budget(budget), name, json.dumps(arguments), pay_and_measure)
    warn(*answer.notices)
    return answer

"""Charge a query before its table is read, or replay its stored answer."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from privnb._reporting._notices import warn
from privnb._reporting._progress import Progress
from privnb.dp._core._budget import charge
from privnb.dp._core._replay import GUESSED, Answer, replay_or_pay
from privnb.dp._core._tokens import token_of
from privnb.dp._queries._query import Query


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
        "person": token_of(selection.unit.person),
        "max_rows": query.max_rows,
        "max_groups": query.max_groups,
        "confidence": query.confidence,
        GUESSED: selection.unit.guessed or None,
    }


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

    answer = (
        pay_and_measure()
        if name is None
        else replay_or_pay(budget, name, arguments, pay_and_measure)
    )
    warn(*answer.notices)
    return answer

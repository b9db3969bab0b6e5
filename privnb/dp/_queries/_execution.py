"""Run a checked query: charge it before its table is read, or replay it, and frame the answer."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from privnb._reporting._made import Origin, note_made
from privnb._reporting._notices import warn
from privnb._reporting._progress import Progress
from privnb.dp._core._budget import charge
from privnb.dp._core._replay import GUESSED, Answer, replay_or_pay
from privnb.dp._core._tokens import labels_of, token_of
from privnb.dp._queries._query import FIGURES, Query


def _arguments_of(query: Query) -> dict[str, Any]:
    """List what makes two queries the same. Ledgers store it, so keys must keep their meaning."""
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
def _show_elapsed_time() -> Iterator[None]:
    """Show the time taken, from a thread: a share of the rows would tell their number."""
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


def pay_for_answer(
    query: Query, measure: Callable[[], Answer], description: str, **more_arguments: Any
) -> Answer:
    """Charge the budget, then call ``measure``, the first step to read a value; or replay."""
    budget, name = query.request.budget, query.request.name

    def pay_and_measure() -> Answer:
        line = description if name is None else f"{name} ({description})"
        keys = " if you list the groups with keys=" if query.selection.keys is None else ""
        charge(budget, line, query.cost, without_delta=f"Laplace noise needs none{keys}.")
        with _show_elapsed_time():
            answer = measure()
        return replace(answer, notices=[*query.notices, *answer.notices])

    if name is None:
        answer = pay_and_measure()
    else:
        answer = replay_or_pay(budget, name, _arguments_of(query) | more_arguments, pay_and_measure)
    warn(*answer.notices)
    return answer


def key_columns(query: Query, found: Answer, schema: pd.DataFrame) -> dict[Hashable, pd.Series]:
    """Return, for each ``by`` column, the label of each group answered."""
    labels = query.labels or [
        labels_of([key[at] for key in found.keys], schema[column].dtype)
        for at, column in enumerate(query.selection.by)
    ]
    return dict(zip(query.selection.by, labels, strict=True))


def frame_answer(query: Query, columns: dict[Hashable, pd.Series], found: Answer) -> pd.DataFrame:
    """Build the result: the columns that say what each answer is, then the answers."""
    columns = columns | dict(zip(FIGURES, map(pd.Series, found.figures.T), strict=True))
    result = pd.DataFrame({name: each.reset_index(drop=True) for name, each in columns.items()})
    figures = {
        "eps": float(query.cost.eps),
        "delta": float(query.cost.delta),
        "person": query.unit.person,
        "budget": query.request.budget,
        "stats": query.stats,
        "by": tuple(query.selection.by),
    }
    origin = Origin("answer", tuple(query.selection.columns), figures)
    return note_made(query.unit.attach_to(result), origin)

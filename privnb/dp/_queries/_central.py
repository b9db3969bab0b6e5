"""Private group statistics: ``laplace`` and ``gaussian``."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import listed
from privnb.dp._core._budget import Budget
from privnb.dp._core._replay import Answer, as_stored
from privnb.dp._core._tokens import labels_of
from privnb.dp._queries._answers import answer
from privnb.dp._queries._payment import arguments_of, paid_answer
from privnb.dp._queries._query import FIGURES, Query, as_table, check_query
from privnb.dp._queries._rows import totals_of


def key_columns(query: Query, found: Answer, schema: pd.DataFrame) -> dict[Hashable, pd.Series]:
    """For each ``by`` column, the label of each group answered."""
    labels = query.labels or [
        labels_of([key[at] for key in found.keys], schema[column].dtype)
        for at, column in enumerate(query.selection.by)
    ]
    return dict(zip(query.selection.by, labels, strict=True))


def framed(query: Query, columns: dict[Hashable, pd.Series], found: Answer) -> pd.DataFrame:
    """The columns that say what each answer is, followed by the answers."""
    columns = columns | dict(zip(FIGURES, map(pd.Series, found.figures.T), strict=True))
    result = pd.DataFrame({name: each.reset_index(drop=True) for name, each in columns.items()})
    return query.unit.attach_to(result)


def _description(query: Query) -> str:
    columns, by = query.selection.columns, query.selection.by
    return (
        f"{query.mechanism}: {', '.join(query.stats)}"
        + f" of {listed(columns)}" * bool(columns)
        + f" by {listed(by)}" * bool(by)
    )


def _release(data: Any, *, budget: Budget | None, name: str | None, **asked: Any) -> pd.DataFrame:
    table, schema, series = as_table(data, asked["person"])
    query = check_query(schema, series=series, **as_stored(asked, schema, budget, name))
    found = paid_answer(
        query,
        lambda: answer(query, totals_of(table, query.selection)),
        budget=budget,
        name=name,
        description=_description(query),
        arguments=arguments_of(query),
    )
    group, position = np.divmod(np.arange(len(found.figures)), len(query.asked))
    stats, measured = zip(*query.asked, strict=True)
    columns = {by: labels.take(group) for by, labels in key_columns(query, found, schema).items()}
    columns["stat"] = pd.Series(stats).take(position)
    columns["column"] = pd.Series(measured, dtype=object).take(position)
    return framed(query, columns, found)


def laplace(
    data: Any,
    eps: float,
    stat: str | Sequence[str] = ("count", "mean"),
    columns: Any = None,
    *,
    by: Any = None,
    bounds: Any = None,
    keys: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    max_groups: int | None = None,
    delta: float | None = None,
    confidence: float = 0.95,
    budget: Budget | None = None,
    name: str | None = None,
) -> pd.DataFrame:
    """Answer questions about a table or a Series with eps-differential privacy.

    Adding or removing one person changes the chance of any result by a factor of at most
    ``e^eps``. Column names, column types and the arguments are taken to be public: so never
    compute ``bounds`` or ``keys`` from the data. Nothing else about the data can raise an error.
    The table may be a Dask DataFrame.

    Parameters
    ----------
    eps
        The cost of the whole call, shared equally among its answers for a group.
    stat
        ``"count"`` of rows, ``"people"``, ``"sum"``, ``"mean"``, ``"var"``, ``"median"``, a
        percentile such as ``"p90"``, or several. Missing values are left out of all but counts.
    columns
        By default those in ``bounds``, or else all numbers that are not named like identifiers.
    by, keys, delta
        The columns to group by, and their public groups: a list of values, or for several columns
        a list of tuples or a dict of lists. Without ``keys``, small groups are withheld, and one
        person's own group shows with a chance of at most ``delta`` (1e-8 if left out).
    bounds
        ``{column: (low, high)}``, or one pair for all. Values are clipped to them. Where they are
        left out, they are found for half of what remains of ``eps``.
    person
        The column or index level that says whose row it is, or False if each row is a person. By
        default, one that is named like a person's key, such as ``patient_id``.
    max_rows, max_groups
        Each person keeps at most ``max_rows`` rows in each of at most ``max_groups`` groups, chosen
        at random. Left out, they are found for a share of ``eps``, and a warning gives both.
    confidence
        How often ``low`` and ``high`` hold the true figure, allowing for what found limits and
        bounds cut off. Those that you give are part of the question. Intervals cannot allow for
        sampling error, nor for a few people who lie far beyond all others.
    budget, name
        The `privnb.Budget` to charge; by default `privnb.dp.running_total`. With a ``name``, it
        stores the answer, and the same call again replays it at no cost, whatever the table holds.

    Returns
    -------
    One row for each answer: the ``by`` columns, ``stat``, ``column``, ``estimate``, ``low`` and
    ``high``. Its ``.person`` is the column that was used, or None.

    See Dwork, McSherry, Nissim and Smith (2006), "Calibrating noise to sensitivity in private data
    analysis". The code has had no outside review, and does not hide how long it takes.

    Examples
    --------
    >>> staff = pd.DataFrame({"team": ["east", "west"] * 5000, "age": [30, 50] * 5000})
    >>> answers = staff.priv.laplace(
    ...     1.0, "mean", by="team", keys=["east", "west"], bounds={"age": (18, 70)}
    ... )
    >>> answers[["team", "stat", "column", "estimate"]].round()
       team  stat column  estimate
    0  east  mean    age      30.0
    1  west  mean    age      50.0
    """
    return _release(gaussian=False, **locals())


def gaussian(
    data: Any,
    eps: float,
    delta: float,
    stat: str | Sequence[str] = ("count", "mean"),
    columns: Any = None,
    *,
    by: Any = None,
    bounds: Any = None,
    keys: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    max_groups: int | None = None,
    confidence: float = 0.95,
    budget: Budget | None = None,
    name: str | None = None,
) -> pd.DataFrame:
    """Answer as `laplace` does, with Gaussian noise and (eps, delta)-differential privacy.

    The arguments, the result and what is not covered are those of `laplace`. The noise grows
    only with the square root of the number of answers, and of ``max_groups``, so it is the
    smaller once their product passes about 15. ``delta`` should be far below one over the number
    of people; half of it pays for the threshold if ``by`` has no ``keys``. See Canonne, Kamath
    and Steinke (2020), "The discrete Gaussian for differential privacy".

    Examples
    --------
    >>> ages = pd.Series([30, 50] * 5000, name="age")
    >>> ages.priv.gaussian(1.0, 1e-8, "mean", bounds=(18, 70))["estimate"].round().item()
    40.0
    """
    return _release(gaussian=True, **locals())

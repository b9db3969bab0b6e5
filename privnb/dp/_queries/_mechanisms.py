"""Private group statistics: ``laplace`` and ``gaussian``."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.dp._core._budget import Budget
from privnb.dp._queries._answers import answer_query
from privnb.dp._queries._execution import frame_answer, key_columns, pay_for_answer
from privnb.dp._queries._query import (
    DEFAULT_CONFIDENCE,
    DEFAULT_STATS,
    FIGURES,
    QueryRequest,
    as_table,
    check_query,
)


def _answer_request(data: Any, request: QueryRequest) -> pd.DataFrame:
    table, schema, series = as_table(data, request.person)
    query = check_query(schema, request, series, reserved=("stat", "column", *FIGURES))
    description = f"{query.mechanism}: {', '.join(query.stats)}"
    if query.selection.columns:
        description += f" of {list_names(query.selection.columns)}"
    if query.selection.by:
        description += f" by {list_names(query.selection.by)}"
    found = pay_for_answer(query, lambda: answer_query(query, table), description)
    group, position = np.divmod(np.arange(len(found.figures)), len(query.asked))
    stats, measured = zip(*query.asked, strict=True)
    columns = {by: labels.take(group) for by, labels in key_columns(query, found, schema).items()}
    columns["stat"] = pd.Series(stats).take(position)
    columns["column"] = pd.Series(measured, dtype=object).take(position)
    return frame_answer(query, columns, found)


def laplace(
    data: Any,
    eps: float,
    stat: str | Sequence[str] = DEFAULT_STATS,
    columns: Any = None,
    *,
    by: Any = None,
    bounds: Any = None,
    keys: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    max_groups: int | None = None,
    delta: float | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    budget: Budget | None = None,
    name: str | None = None,
) -> pd.DataFrame:
    """Answer questions about a table or a Series with eps-differential privacy.

    Adding or removing one person changes the chance of any result by a factor of at most
    ``e^eps``. Column names, column types and the arguments are taken to be public: so never
    compute ``bounds`` or ``keys`` from the data. Nothing else about the data can raise an error.
    The code has had no outside review, and does not hide how long it takes. See Dwork, McSherry,
    Nissim and Smith (2006), "Calibrating noise to sensitivity in private data analysis".

    Parameters
    ----------
    data : a pandas or Dask DataFrame or Series, or a table's `Release`.
    eps : the cost of the whole call, shared equally among its answers for a group.
    stat : ``"count"`` of rows, ``"people"``, ``"sum"``, ``"mean"``, ``"var"``, ``"median"``, a
        percentile such as ``"p90"``, or several. Missing values are left out of all but counts.
    columns : by default those in ``bounds``, or else all numbers not named like identifiers.
    by, keys, delta : the columns to group by, and their public groups: a list of values, or for
        several columns a list of tuples or a dict of lists. Without ``keys``, small groups are
        withheld, and one person's own shows with a chance of at most ``delta`` (1e-8 if left out).
    bounds : ``{column: (low, high)}``, or one pair for all. Values are clipped to them. Where they
        are left out, they are found for half of what remains of ``eps``.
    person : the column or index level that says whose row it is, or False if each row is a person.
        By default, one that is named like a person's key, such as ``patient_id``.
    max_rows, max_groups : each person keeps at most ``max_rows`` random rows in each of at most
        ``max_groups`` groups. Left out, a share of ``eps`` finds them, and a warning gives both.
    confidence : how often ``low`` and ``high`` hold the true figure, allowing for what found limits
        and bounds cut off. Those that you give are part of the question. Intervals cannot allow for
        sampling error, nor for a few people who lie far beyond all others.
    budget : the `privnb.Budget` to charge; by default `privnb.dp.running_total`.
    name : stores the answer in ``budget``. The same call replays it free, whatever the table holds.

    Returns
    -------
    One row for each answer: the ``by`` columns, ``stat``, ``column``, ``estimate``, ``low`` and
    ``high``. Its ``.person`` is the column that was used, or None.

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
    settings = by, bounds, keys, person, max_rows, max_groups, confidence, budget, name
    return _answer_request(data, QueryRequest(eps, delta, stat, columns, *settings))


def gaussian(
    data: Any,
    eps: float,
    delta: float,
    stat: str | Sequence[str] = DEFAULT_STATS,
    columns: Any = None,
    *,
    by: Any = None,
    bounds: Any = None,
    keys: Any = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    max_groups: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    budget: Budget | None = None,
    name: str | None = None,
) -> pd.DataFrame:
    """Answer as `laplace` does, with Gaussian noise and (eps, delta)-differential privacy.

    The noise grows only with the square root of the number of answers, and of ``max_groups``, so it
    is the smaller once their product passes about 15. See Canonne, Kamath and Steinke (2020), "The
    discrete Gaussian for differential privacy".

    Parameters
    ----------
    delta : far below one over the number of people. If ``by`` has no ``keys``, half of it pays for
        the threshold.
    data, eps, stat, columns, by, bounds, keys : as in `laplace`.
    person, max_rows, max_groups, confidence, budget, name : as in `laplace`.

    Returns
    -------
    One row for each answer, as from `laplace`. What that does not cover, this does not.

    Examples
    --------
    >>> ages = pd.Series([30, 50] * 5000, name="age")
    >>> ages.priv.gaussian(1.0, 1e-8, "mean", bounds=(18, 70))["estimate"].round().item()
    40.0
    """
    settings = by, bounds, keys, person, max_rows, max_groups, confidence, budget, name
    return _answer_request(data, QueryRequest(eps, delta, stat, columns, *settings, gaussian=True))

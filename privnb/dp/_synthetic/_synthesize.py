"""``synthesize``: check the arguments, pay, measure, and make new rows from the measurements."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_frame
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._progress import Progress
from privnb._reporting._release import unwrap_with_person
from privnb.dp._core._accounting import gaussian_cost
from privnb.dp._core._budget import Budget, charge
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._synthetic._check import check_synthetic
from privnb.dp._synthetic._columns import check_column_specs
from privnb.dp._synthetic._domains import ColumnDomain, DomainFinder, shares_needed
from privnb.dp._synthetic._one_way import OneWayMarginal, measure_one_way
from privnb.dp._synthetic._people import sample_people
from privnb.dp._synthetic._sampling import sample_bins
from privnb.dp._synthetic._two_way import measure_two_way
from privnb.errors import InputError

_MODEL_SHARES = 5  # of rho for each column, beside those that its domain needs
_MOST_NOISE = 10**6
_MOST_CELLS = 10**9
_NOTABLE_LOSS = 0.05


def _comes_back_missing(domain: ColumnDomain, marginal: OneWayMarginal) -> bool:
    """Whether rare values become missing. Common ones stand in only for a minority."""
    rare, common = marginal.counts[domain.outside], marginal.counts[: domain.missing].sum()
    return not domain.missing or (domain.spec.searched and rare > common)


def _notices(domains: Sequence[ColumnDomain], one_way: Sequence[OneWayMarginal]) -> list[str]:
    blanked: list[Hashable] = []
    thinned: list[Hashable] = []
    unlisted: list[Hashable] = []
    for domain, marginal in zip(domains, one_way, strict=True):
        if _comes_back_missing(domain, marginal):
            blanked.append(domain.spec.name)
        elif marginal.lost > _NOTABLE_LOSS:
            (unlisted if domain.spec.listed else thinned).append(domain.spec.name)
    wordings = {
        "{} came back all or mostly missing: few values are shared by enough people, as in free "
        "text or a small table. Give their values in domain=, select fewer columns or raise "
        "eps.": blanked,
        "In {}, over 5% of rows hold values too rare to show, and common ones took their place. "
        "List the values in domain= to keep them.": thinned,
        "In {}, over 5% of rows hold values that domain does not list, and listed ones took their "
        "place. A range is a tuple; a list names every value, with None for missing.": unlisted,
    }
    return [wording.format(list_names(names)) for wording, names in wordings.items() if names]


def synthesize(
    df: Any,
    eps: float,
    delta: float = 1e-9,
    *,
    domain: Mapping[Hashable, Any] | None = None,
    rows: int | None = None,
    person: Hashable | None = None,
    max_rows: int | None = None,
    budget: Budget | None = None,
) -> pd.DataFrame:
    """Make new rows that resemble the table's, under (eps, delta)-differential privacy.

    The rows are drawn from noisy marginals of each column and of the most related pairs (MST), so
    they can be studied as often as you like at no further cost. Other links are weakened or lost,
    and rules between columns can be broken: check with ``privnb.dp.audit_synthetic``. The noise
    comes from the operating system and cannot be seeded. See McKenna, Miklau and Sheldon (2021),
    "Winning the NIST contest: a scalable and general approach to differentially private synthetic
    data".

    Parameters
    ----------
    df : a DataFrame or a `Release`. Columns named like identifiers stay out, unless in ``domain``.
    eps, delta, budget : the cost of the call, and the `privnb.Budget` to charge.
    domain : by column, a list of its possible values (with ``None`` if it may be missing), or a
        ``(low, high)`` tuple of numbers or dates, to which values are clipped. It must be public
        knowledge, not read from the table. Other columns' domains are found with part of ``eps``:
        a value that few people hold does not appear, and free text comes back missing.
    rows : how many to make; by default a noisy count of the table's.
    person : as in `laplace`.
    max_rows : how many of each person's rows are used. Left out, it is found with part of ``eps``.

    Returns
    -------
    A DataFrame with the table's types. Its ``.person`` is the column that was used, or None.

    Examples
    --------
    >>> real = pd.DataFrame({"smokes": [True, False] * 5_000, "age": [30, 70] * 5_000})
    >>> made = real.priv.synthesize(1.0, rows=1_000)
    >>> made.shape, made.groupby("smokes")["age"].median().to_dict()
    ((1000, 2), {False: 70.0, True: 30.0})
    """
    df = unwrap_with_person(df, person)
    check_frame(df, empty=True)
    unit = PrivacyUnit.choose(df, person)
    max_rows = unit.check_limit(max_rows, "max_rows")
    specs, left_out = check_column_specs(df, domain, unit)
    rows = None if rows is None else check_count(rows, "rows", least=0)
    if (rows or 0) * len(specs) > _MOST_CELLS:
        raise InputError(f"rows is too large. Ask for at most {_MOST_CELLS // len(specs):,}.")
    searched = sum(spec.searched for spec in specs)
    cost = gaussian_cost(eps, delta, thresholds=searched > 0)
    shares, least = sum(_MODEL_SHARES + shares_needed(spec) for spec in specs), max_rows or 1
    if least**2 > 2 * cost.rho / shares * _MOST_NOISE**2 or least > _MOST_NOISE:
        raise InputError(
            f"The noise on each count would be over {_MOST_NOISE:,} rows. Raise eps, lower "
            "max_rows or select fewer columns."
        )
    charge(budget, f"synthesize {count_of(len(specs), 'column')}", cost)

    sample = sample_people(df, unit, max_rows, cost.rho, shares)
    accountant, rng = sample.accountant, np.random.default_rng()
    delta_each = cost.threshold_delta / max(searched, 1)
    finder = DomainFinder(accountant, sample.contributors, accountant.left / shares, delta_each)
    positions = {name: position for position, name in enumerate(df.columns)}
    places = [positions[spec.name] for spec in specs]
    with Progress("Reading columns", total=len(specs)) as progress:
        found = []
        for spec, place in zip(specs, places, strict=True):
            found.append(finder.discretize(spec, df.iloc[sample.kept, place]))
            progress.advance()
    domains, bins = zip(*found, strict=True)
    one_way, noisy_rows = measure_one_way(domains, bins, accountant)
    two_way = measure_two_way(one_way, bins, accountant)

    # From here on nothing is read but noisy counts.
    stand_ins = [
        np.array([each.missing] if _comes_back_missing(each, marginal) else range(each.missing))
        for each, marginal in zip(domains, one_way, strict=True)
    ]
    if rows is None:
        rows = min(round(max(noisy_rows, sample.noisy_rows)), _MOST_CELLS // len(specs))
    drawn = sample_bins(two_way, stand_ins, rows, rng)
    columns = [each.values(bins, rng) for each, bins in zip(domains, drawn, strict=True)]
    made = pd.concat(columns, axis=1).set_axis(df.columns[places], axis=1)
    check_synthetic(made, domains, rows)

    notices = unit.notices()
    if left_out:
        notices.append(
            f"Left out {list_names(left_out)}, named like identifiers; to keep one, name it in "
            "domain=."
        )
        if unit.person is None:
            notices.append("If one marks several rows of a person, pass it as person=.")
    warn(*notices, *sample.notices, *_notices(domains, one_way))
    return unit.attach_to(made)

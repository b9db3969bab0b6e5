"""``synthesize``: check the arguments, pay, measure, and make new rows from the measurements."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_frame
from privnb._reporting._made import Origin, note_made
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._release import unwrap_with_person
from privnb.dp._core._accounting import gaussian_cost
from privnb.dp._core._budget import Budget, charge
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._synthetic._check import check_synthetic
from privnb.dp._synthetic._columns import check_column_specs
from privnb.dp._synthetic._generator import count_shares, fit_generator
from privnb.dp._synthetic._people import sample_people
from privnb.dp._synthetic._preserve._rounds import set_aside, tilt_generator
from privnb.dp._synthetic._preserve._terms import check_formula
from privnb.errors import InputError

_MOST_NOISE = 10**6
_MOST_CELLS = 10**9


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
    preserve: str | None = None,
) -> pd.DataFrame:
    """Make new rows that resemble the table's, under (eps, delta)-differential privacy.

    The rows are drawn from a model of noisy marginals: each column, and the pairs and triples of
    columns that the model gets most wrong. So they can be studied as often as you like at no
    further cost. Weak links are weakened or lost, and rules between columns can be broken: check
    with ``privnb.dp.audit_synthetic``. The noise comes from the operating system and cannot be
    seeded. The method adapts McKenna, Mullins, Sheldon and Miklau (2022), "AIM: an adaptive and
    iterative mechanism for differentially private synthetic data".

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
    preserve : a regression to keep, such as ``"np.log(wage) ~ school + C(region)"``; logistic if
        the outcome has two values. It takes up to about a third of the budget. Intervals that take
        the rows as real are too narrow.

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
    preserved = None if preserve is None else check_formula(preserve, df, specs)
    rows = None if rows is None else check_count(rows, "rows", least=0)
    if (rows or 0) * len(specs) > _MOST_CELLS:
        raise InputError(f"rows is too large. Ask for at most {_MOST_CELLS // len(specs):,}.")
    searched = sum(spec.searched for spec in specs)
    cost = gaussian_cost(eps, delta, thresholds=searched > 0)
    shares, least = count_shares(specs), max_rows or 1
    if least**2 > 2 * cost.rho / shares * _MOST_NOISE**2 or least > _MOST_NOISE:
        raise InputError(
            f"The noise on each count would be over {_MOST_NOISE:,} rows. Raise eps, lower "
            "max_rows or select fewer columns."
        )
    charge(budget, f"synthesize {count_of(len(specs), 'column')}", cost)

    sample = sample_people(df, unit, max_rows, cost.rho, shares)
    accountant, rng = sample.accountant, np.random.default_rng()
    aside = Fraction(0)
    if preserved:
        kept = df.iloc[sample.kept]
        aside = set_aside(preserved, len(kept), accountant, shares)
    rho, focus = accountant.left - aside, preserved.specs if preserved else ()
    generator = fit_generator(df, specs, sample, rho, cost.threshold_delta, focus)
    source, remarks = (
        tilt_generator(generator, preserved, kept, accountant, rng)
        if preserved
        else (generator, [])
    )

    # From here on nothing is read but noisy answers.
    if rows is None:
        rows = min(round(max(generator.noisy_rows, sample.noisy_rows)), _MOST_CELLS // len(specs))
    made = source.draw(rows, rng)
    check_synthetic(made, generator.domains, rows)

    notices = unit.notices()
    if left_out:
        notices.append(
            f"Left out {list_names(left_out)}, named like identifiers; to keep one, name it in "
            "domain=."
        )
        if unit.person is None:
            notices.append("If one marks several rows of a person, pass it as person=.")
    warn(*notices, *sample.notices, *generator.notices, *remarks)
    figures = {"eps": float(eps), "delta": float(delta), "person": unit.person, "budget": budget}
    return note_made(unit.attach_to(made), Origin("synthesize", tuple(df.columns), figures))

"""``audit``: check the request, and hand it to pandas' engine or to Dask's."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of
from privnb._data._keyless import recall_people
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease, unwrap_release
from privnb.table._audit._measures import EquivalenceClasses, measure
from privnb.table._audit._report import Audit
from privnb.table._audit._request import (
    AuditRequest,
    check_audit,
    check_weights,
    household_codes,
    refuse_household_as_person,
)
from privnb.table._core._diversity import overall_distributions
from privnb.table._core._keys import count_keys
from privnb.table._core._roles import assign_roles, check_named, check_table


class _UnlessGiven(int):
    """A default that can be told from the same number when it is given."""


_USUAL_K = _UnlessGiven(5)


def _audit_frame(table: Any, request: AuditRequest) -> Audit:
    frame, of_release = unwrap_release(table), isinstance(table, CheckedRelease)
    roles, people = assign_roles(table, request.named)
    weights = None if request.weights is None else check_weights(column_of(frame, request.weights))
    keys, key_of_row = count_keys(frame, roles.qi, roles.sensitive, people, weights=weights)
    households = None
    if request.household is not None:
        if not of_release:
            refuse_household_as_person(request.named, request.household, roles.person)
        households = household_codes(frame, request.household)
        # What its id gives away is counted by make-up, and not as something that others may know.
        roles = replace(roles, passed=[name for name in roles.passed if name != request.household])
    classes = EquivalenceClasses(frame, roles, keys, key_of_row, request.population)
    overall = overall_distributions(keys, request.distance)
    is_keyed = not of_release and recall_people(frame) is None
    joinable = roles.joins_rows or is_keyed
    report = measure(classes, overall, request.k, joinable=joinable, households=households)
    return request.complete(report, [] if of_release else roles.notices)


def _audit_release(
    release: CheckedRelease[Audit], request: AuditRequest, own_secrets: bool
) -> Audit:
    """Audit the released rows in the roles that they were released in, but for those given."""
    named, after = request.named, release.after
    qi = named.qi or [name for name in after.qi if name not in named.sensitive]
    sensitive = (
        [name for name in after.sensitive if name not in qi] if own_secrets else named.sensitive
    )
    rest = [name for name in named.every if name not in qi]  # all is public, so nothing is dropped
    named = replace(named, qi=qi, sensitive=sensitive, keep=rest)
    report = _audit_frame(release, replace(request, named=named))
    same_classes = {*qi} == {*after.qi} and report.person == after.person
    if same_classes and {*sensitive} == {*after.sensitive} and request.distance == "auto":
        return replace(report, t=after.t)  # from the input, with the rows that were left out
    return report


@about("df")
def audit(
    df: pd.DataFrame | CheckedRelease[Audit],
    qi: Any = None,
    *,
    sensitive: Any = None,
    person: Hashable | None = None,
    k: int = _USUAL_K,
    population: int | None = None,
    weights: Hashable | None = None,
    household: Hashable | None = None,
    distance: str = "auto",
) -> Audit:
    """Count who can be singled out, and find the columns that give them away.

    An equivalence class is all the rows that agree on every quasi-identifier; a missing value is a
    value. Someone alone in a class is found by anyone who knows those columns about them. The audit
    says nothing of knowledge that is not in the table, nor of what is written inside free text. See
    Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    df
        A pandas or Dask frame, or a ``Release``, whose own ``qi``, ``sensitive``, people, ``k``,
        ``weights`` and ``household`` are then the defaults.
    qi
        The columns that others may know. By default, all but identifiers, ``sensitive``,
        ``weights`` and ``household``.
    sensitive
        The columns that people would not want known. Gives ``l`` and ``t``, the worst of them.
    person
        The column or index level that says whose row it is. By default it is found; ``False``
        says that each row is a person.
    k
        People in a class smaller than this are counted in ``below_k``.
    population
        How many people the table was drawn from. Gives ``population_uniques``.
    weights
        A column of sampling weights: how many people each row stands for. Gives
        ``individual_risk``, an estimate that lowers no other figure. Normalised weights need
        ``population`` too.
    household
        The column or index level that the members of a household share. Gives ``household_risk``,
        and counts the households that are unique by their members taken together.
    distance
        How ``t`` is measured. ``"auto"`` uses the order of numbers, dates, and ordered categories
        that read as a scale; ``"ordered"`` that of any ordered categories. ``"equal"`` treats all
        values as equally far apart, and is never smaller.

    Returns
    -------
    Audit

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [34, 34, 34, 51], "sex": ["F", "F", "M", "M"]})
    >>> report = staff.priv.audit(k=2)
    >>> report.k, report.classes, report.uniques, report.record_risk.tolist()
    (1, 3, 2, [0.5, 0.5, 1.0, 1.0])
    >>> survey = staff.assign(weight=100, home=[1, 2, 2, 3])
    >>> report = survey.priv.audit(weights="weight", household="home")
    >>> report.unique_households, report.household_risk.round(3).tolist()
    (3, [0.01, 0.056, 0.056, 0.047])
    """
    frame = check_table(df, dask=True)
    if isinstance(df, CheckedRelease):
        k = df.k if k is _USUAL_K else k
        weights = df.after.weights if weights is None else weights
        household = df.after.household if household is None else household
    named = check_named(frame, qi, sensitive, person)
    request = check_audit(frame, named, k, population, weights, household, distance)
    if is_partitioned(df):
        from privnb.table._dask._audit import audit_partitions

        return audit_partitions(df, request)
    if isinstance(df, CheckedRelease):
        return _audit_release(df, request, own_secrets=sensitive is None)
    return _audit_frame(df, request)

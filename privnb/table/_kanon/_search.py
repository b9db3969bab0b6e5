"""From a table of keys and a request to a recoding, by the method asked for. Reads no rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._core._diversity import Overall, overall_distributions
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles
from privnb.table._hierarchy._given import fitted_tree
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._method import RecodingProblem
from privnb.table._kanon._recoding import Recoding
from privnb.table._kanon._request import KanonRequest


@dataclass(frozen=True, eq=False)
class ReleasePlan:
    """A release in all but its rows. ``overall`` is each sensitive column's distribution."""

    keys: KeyCounts
    roles: ColumnRoles
    request: KanonRequest
    overall: Sequence[Overall]
    recoding: Recoding

    @cached_property
    def costs(self) -> Costs:
        return Costs(self.keys, self.recoding, self.request.loss)


def _given_trees(keys: KeyCounts, request: KanonRequest) -> list[Tree | None]:
    given, domains = request.hierarchies, {domain.name: domain for _, domain in keys.qi}
    if stray := [name for name in given if name not in domains]:
        raise InputError(
            f"hierarchies has {list_names(stray)}, but only quasi-identifiers are generalised. Add "
            "such a column to qi=, or leave its hierarchy out."
        )
    return [fitted_tree(each, given[n]) if n in given else None for n, each in domains.items()]


def plan_release(
    keys: KeyCounts,
    roles: ColumnRoles,
    request: KanonRequest,
    overall: Sequence[Overall] | None = None,
    holders: Sequence[ValueHolders] | None = None,
) -> ReleasePlan:
    """Decide which keys form each class and how it is labelled, or raise ``Infeasible``.

    Give ``overall`` and ``holders`` if the keys are only a part of the input.
    """
    guarantee, method, rows = request.guarantee, request.method, int(keys.rows.sum())
    overall = overall or overall_distributions(keys, guarantee.distance)
    holders = holders or [ValueHolders(keys, column, guarantee.k) for column in keys.qi]
    trees = _given_trees(keys, request)
    # In decimal, as 0.29 * 100 is below 29 in floats. At least one row must be released.
    most = min(math.floor(Fraction(repr(request.suppress)) * rows), rows - 1)
    guarantee.refuse_too_few(keys)
    if not (method.suppresses and most):
        guarantee.refuse_skewed(keys)

    problem = RecodingProblem(keys, guarantee, overall, trees, holders, request.loss, most)
    if keys.sensitive and not guarantee.reads_values:  # fewer keys will do
        fewer, into = replace(keys, sensitive=()).merge_equal()
        recoding = method.recode(replace(problem, keys=fewer, overall=()))
        recoding = replace(recoding, class_of_key=recoding.class_of_key[into])
    else:
        recoding = method.recode(problem)
    if keys.person is not None:
        kept = recoding.class_of_key >= 0
        roles.refuse_fingerprints(keys.person[kept], recoding.class_of_key[kept])
    return ReleasePlan(keys, roles, request, overall, recoding)

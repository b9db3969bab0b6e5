"""From a table of keys and a request to a recoding, by the method asked for. Reads no rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._core._diversity import Overall, overall_distributions
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles
from privnb.table._hierarchy._given import fitted_tree
from privnb.table._hierarchy._rare_values._check import check_rare_values
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._households._dwellings import share_weights, shared_columns
from privnb.table._kanon._households._recode import recode_households
from privnb.table._kanon._method import Method, RecodingProblem
from privnb.table._kanon._recoding import Recoding
from privnb.table._kanon._request import KanonRequest
from privnb.table._kanon._typed._check import check_typed_values
from privnb.table._kanon._typed._column import TypedColumn
from privnb.table._kanon._typed._recode import type_classes
from privnb.table._kanon._typed._weights import class_weights
from privnb.table._verify import InputColumn


@dataclass(frozen=True, eq=False)
class ReleasePlan:
    """A release in all but its rows. ``overall`` is each sensitive column's distribution.

    ``shared`` has the places, among the quasi-identifiers, of those that housemates share.
    """

    keys: KeyCounts
    roles: ColumnRoles
    request: KanonRequest
    overall: Sequence[Overall]
    recoding: Recoding
    shared: Sequence[int] = ()

    @cached_property
    def costs(self) -> Costs:
        weights = None if self.keys.weights is None else self.weights.to_numpy(dtype=float)
        return Costs(self.keys, self.recoding, self.request.measure, weights)

    @cached_property
    def weighs_households(self) -> bool:
        """Whether housemates had one weight, and can keep one: that of their shared traits."""
        return bool(self.shared) and share_weights(self.keys)

    @cached_property
    def weights(self) -> pd.Series:
        """By key, the weight that is released. The keys must have weights."""
        recoding = self.recoding
        if self.weighs_households:
            recoding = replace(recoding, columns=[recoding.columns[at] for at in self.shared])
        return class_weights(self.keys, recoding, self.request.weight_type(self.roles.weights))

    def released_keys(self) -> tuple[KeyCounts, np.ndarray]:
        """The release's own keys, with its own weights, and the one that each key became, or -1."""
        keys, became = self.costs.released
        if keys.weights is None:
            return keys, became
        kept, weights = became >= 0, self.weights.to_numpy(dtype=float) * self.keys.rows
        return replace(keys, weights=np.bincount(became[kept], weights[kept])), became

    def check_column(self, column: pd.Series, source: InputColumn) -> None:
        """Raise ``CheckFailed`` if this released quasi-identifier shows a rare value."""
        recoded = self.recoding.columns[self.roles.qi.index(column.name)]
        request, k = self.request, self.request.guarantee.k
        averaged = isinstance(recoded, TypedColumn) and recoded.averaged
        if averaged or request.output == "typed":
            check_typed_values(column, source, k, averaged=averaged)
        elif column.name not in request.hierarchies:  # the user's own labels are their choice
            check_rare_values(column, source, k)


def _given_trees(keys: KeyCounts, request: KanonRequest) -> list[Tree | None]:
    given, domains = request.hierarchies, {domain.name: domain for _, domain in keys.qi}
    if stray := [name for name in given if name not in domains]:
        raise InputError(
            f"hierarchies has {list_names(stray)}, but only quasi-identifiers are generalised. Add "
            "such a column to qi=, or leave its hierarchy out."
        )
    return [fitted_tree(each, given[n]) if n in given else None for n, each in domains.items()]


def _recode(problem: RecodingProblem, method: Method) -> Recoding:
    keys = replace(problem.keys, household=None)
    if problem.guarantee.reads_values or method.split_keys or not keys.sensitive:
        return method.recode(replace(problem, keys=keys))
    fewer, into = replace(keys, sensitive=()).merge_equal()
    recoding = method.recode(replace(problem, keys=fewer, overall=()))
    return replace(recoding, class_of_key=recoding.class_of_key[into])


def _in_output(request: KanonRequest, problem: RecodingProblem, labelled: Recoding) -> Recoding:
    is_typed = request.output == "typed"
    return type_classes(problem, labelled, request.dtypes) if is_typed else labelled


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
    finish = partial(_in_output, request)
    shared = [] if keys.household is None else shared_columns(keys, slips=method.local is not None)
    if shared:
        recoding = recode_households(problem, method, shared, finish)
    else:
        recoding = finish(problem, _recode(problem, method))
    if keys.person is not None:
        kept = recoding.class_of_key >= 0
        roles.refuse_fingerprints(keys.person[kept], recoding.class_of_key[kept])
    return ReleasePlan(keys, roles, request, overall, recoding, shared)

"""A pandas table as the search reads it: its columns' roles, its people, weights and keys."""

from typing import Any, NamedTuple

import numpy as np

from privnb._data._codes import column_of
from privnb._data._people import NOBODY
from privnb._reporting._release import unwrap_release
from privnb.table._audit._request import check_weights, household_codes, refuse_household_as_person
from privnb.table._core._keys import KeyCounts, count_keys
from privnb.table._core._roles import ColumnRoles, assign_roles
from privnb.table._core._sampling_weights import weight_evidence, with_weights
from privnb.table._kanon._request import KanonRequest


class CountedInput(NamedTuple):
    """``people``, ``weights``, ``households`` and ``key_of_row`` are by row."""

    roles: ColumnRoles
    people: np.ndarray | None
    weights: np.ndarray | None
    households: np.ndarray | None
    keys: KeyCounts
    key_of_row: np.ndarray


def count_input(table: Any, request: KanonRequest, k: int | None = None) -> CountedInput:
    """Settle the roles of a frame or release, and count its keys. Without ``k``, all are kept."""
    frame, named = unwrap_release(table), request.named
    if candidates := request.possible_weights:
        named = with_weights(named, candidates, weight_evidence(candidates, frame))
    weights = None if named.weights is None else check_weights(column_of(frame, named.weights))
    roles, people = assign_roles(table, named, k)
    households = None
    if named.household is not None:
        refuse_household_as_person(named, named.household, roles.person)
        # Among equal households, a method must not pick those that come first in a sorted file.
        codes = household_codes(frame, named.household)
        households = np.append(request.rng.permutation(codes.max() + 1), NOBODY)[codes]
    keys, key_of_row = count_keys(
        frame, roles.qi, roles.sensitive, people, weights=weights, households=households
    )
    if split := request.method.split_keys:
        keys, key_of_row = split(frame, keys, key_of_row, request.guarantee, request.rng, weights)
    return CountedInput(roles, people, weights, households, keys, key_of_row)

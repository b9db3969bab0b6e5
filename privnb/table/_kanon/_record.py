"""What ``kanon`` leaves for a dossier: names and counts now, and an audit only if one is made."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from privnb._reporting._provenance import note_derived
from privnb.table._audit._measures import EquivalenceClasses, measure
from privnb.table._audit._report import Audit
from privnb.table._audit._request import household_codes
from privnb.table._core._diversity import overall_distributions
from privnb.table._core._keys import count_keys
from privnb.table._core._roles import ColumnRoles
from privnb.table._kanon._search import ReleasePlan


def _audit(roles: ColumnRoles, k: int, people: np.ndarray | None, data: pd.DataFrame) -> Audit:
    keys, key_of_row = count_keys(data, roles.qi, roles.sensitive, people)
    classes = EquivalenceClasses(data, replace(roles, identifiers=[]), keys, key_of_row)
    homes = None if roles.household is None else household_codes(data, roles.household)
    overall = overall_distributions(keys, "equal")
    return measure(classes, overall, k, joinable=roles.joins_rows, households=homes)


def note_recoded(
    data: pd.DataFrame, frame: pd.DataFrame, plan: ReleasePlan, keys: np.ndarray, notices: list[str]
) -> pd.DataFrame:
    """``keys`` has the key of each row of ``data``. The plan holds raw values, and is not kept."""
    roles, guarantee = plan.roles, plan.request.guarantee
    people = None if plan.keys.person is None else plan.keys.person[keys]
    return note_derived(
        data,
        "kanon",
        frame,
        audit=partial(_audit, roles, guarantee.k, people),
        roles=roles,
        guarantee=guarantee,
        algorithm=plan.request.method.name,
        output=plan.request.output,
        losses=plan.costs.by_column,
        people=plan.keys.people(),
        notices=notices,
    )

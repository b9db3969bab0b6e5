"""Where the roles start: at what a bare ``anonymize`` does with each column."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from privnb import table
from privnb._checks import check_column, check_columns
from privnb._reporting._notices import collected_notices
from privnb.errors import PrivnbError


class BareRelease(NamedTuple):
    """The sampling weight that it finds, the columns it leaves out, and those it leaves alone."""

    weights: Hashable | None
    dropped: list[Hashable]
    unchanged: list[Hashable]


def given_roles(df: pd.DataFrame, named: Mapping[str, Any]) -> dict[Hashable, str]:
    """The role of each column that the arguments of ``explore`` name."""
    roles = dict.fromkeys(check_columns(df, named["qi"], "qi"), "quasi")
    roles |= dict.fromkeys(check_columns(df, named["sensitive"], "sensitive"), "sensitive")
    for argument, role in (("weights", "weight"), ("household", "household")):
        if named[argument] is not None and named[argument] is not False:
            roles[check_column(df, named[argument], argument)] = role
    return roles


def try_bare_release(
    df: pd.DataFrame, given: Mapping[Hashable, str], k: int, person: Any
) -> BareRelease:
    """Ask the library, since the workbench names every column and so switches its guesses off.

    ``given`` has the roles that the user passed. If there can be no release, no column is known to
    be safe unchanged.
    """
    qi = [name for name, role in given.items() if role == "quasi"]
    secrets = [name for name, role in given.items() if role == "sensitive"]
    weights = next((name for name, role in given.items() if role == "weight"), None)
    try:
        with collected_notices():
            # As ``keep``, a secret is not refused: the screen will do that, and say what to choose.
            release = table.anonymize(
                df, k, qi or None, keep=secrets, person=person, weights=weights
            )
    except PrivnbError:
        return BareRelease(None, [], [])
    return BareRelease(release.weights, release.dropped, list(release.after.unlisted))

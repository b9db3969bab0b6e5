"""Choose the rows that stand for each person, under a limit that is given or found privately."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._people import person_column
from privnb.dp._core._calibration import Allowance
from privnb.dp._core._contributions import bound_contributions
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._queries._limits import LimitSearch, row_counts
from privnb.dp._queries._rows import KeepRows, Selection, aggregator_in_memory, read_rows
from privnb.dp._queries._wording import spent_notice
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_COUNT_SHARE = Fraction(1, 20)  # of rho, to count the rows where the model keeps too few for that
_PRICE = 6  # of a sigma of noise on a column's counts, in rows cut


@dataclass(frozen=True, repr=False)
class Contributors:
    """The kept rows whose values count towards being common, and whose they are."""

    rows: np.ndarray
    people: np.ndarray
    are_all_rows: bool  # whether counts of them are also counts of the kept rows, noise aside


@dataclass(frozen=True, repr=False)
class BoundedSample:
    """The rows ``kept``, and the privacy filter that pays for measuring them."""

    accountant: PrivacyFilter
    kept: Any = field(default_factory=lambda: slice(None))
    contributors: Contributors | None = None  # None if each row is a person
    noisy_rows: float = 0.0  # in the whole table, if they were counted
    notices: Sequence[str] = ()


def sample_people(
    df: pd.DataFrame, unit: PrivacyUnit, max_rows: int | None, rho: Fraction, shares: int
) -> BoundedSample:
    """Bound each person. ``shares`` is into how many parts the model will divide what is left."""
    if unit.person is None:
        return BoundedSample(PrivacyFilter(rho, 1))
    everyone = read_rows(df, person_column(df, unit.person), Selection(unit=unit))
    # Where the person was named, rows with blank ids are one person, who counts as any other.
    owners, blank = everyone.owners, everyone.blank & unit.guessed

    def keep(most: int, one_each: bool, are_all_rows: bool) -> tuple[np.ndarray, Contributors]:
        kept = bound_contributions(owners, max_rows=most)
        people, rows = owners[kept], np.flatnonzero(~blank[kept])
        if one_each:
            rows = rows[bound_contributions(people[rows])]
        return kept, Contributors(rows, people[rows].astype(np.int64), most == 1 and are_all_rows)

    if max_rows is not None:
        kept, contributors = keep(max_rows, one_each=False, are_all_rows=not unit.guessed)
        return BoundedSample(PrivacyFilter(rho, max_rows), kept, contributors)

    search = LimitSearch(aggregator_in_memory(everyone), Allowance(rho, gaussian=True))
    tail, left = search.tail(row_counts, KeepRows(None, None)), search.left.share
    max_rows = int(tail.limit_for_averages(_PRICE * PrivacyFilter(left, 1).sigma(left / shares)))
    noisy_rows = 0.0
    if max_rows < tail.largest:
        counting = Allowance(rho * _COUNT_SHARE, gaussian=True)
        most = int(tail.limit(counting.noise(), groups=1))
        rows = np.minimum(np.bincount(owners), most).sum(keepdims=True)
        noisy_rows = replace(counting, max_rows=most).noise().add_to(rows).item()
        left -= counting.share

    notices = [
        spent_notice(1 - left / rho, "limits"),
        f"Each person was limited to max_rows={max_rows}, so anyone with more counts for less; "
        "pass max_rows= to choose it.",
    ]
    if tail.seen < search.hidden:
        notices.append(
            f"Too few people stood out from the noise in {unit.person!r}, so the rows are little "
            "but noise, and may be far too few."
        )
    # With one value from each person, the threshold for common values does not grow with the limit.
    kept, contributors = keep(max_rows, one_each=True, are_all_rows=not search.blank_rows)
    accountant = PrivacyFilter(left, max_rows, max_values=1)
    return BoundedSample(accountant, kept, contributors, noisy_rows, notices)

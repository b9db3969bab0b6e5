"""What a private answer says that it did. It is given arguments and noisy figures, and no data."""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction

from privnb._reporting._notices import count_of, list_names, percent
from privnb.dp._core._bounds import Bounds, ColumnBounds
from privnb.dp._queries._limits import ContributionLimits
from privnb.dp._queries._query import DEFAULT_STATS, Query
from privnb.dp._queries._statistics import COUNTS


def _plain_number(number: float) -> int | float:
    return int(number) if number.is_integer() else number


def spell_bounds(bounds: Bounds | None) -> str:
    return "(low, high)" if bounds is None else str(tuple(map(_plain_number, bounds)))


def spent_notice(share: Fraction, what: str) -> str:
    part = "Half" if share == Fraction(1, 2) else percent(float(share))
    return f"{part} of the cost went on finding {what} privately."


def _line_to_type(query: Query, bounds: Mapping[Hashable, Bounds]) -> str:
    selection = query.selection
    pairs = (f"{column!r}: {spell_bounds(bounds.get(column))}" for column in selection.columns)
    arguments = [repr(float(query.cost.eps))]
    if query.request.gaussian:
        arguments.append(repr(float(query.cost.delta)))
    if query.stats != DEFAULT_STATS:
        arguments.append(f"stat={list(query.stats)}")
    if selection.by:
        arguments.append(f"by={list(selection.by)}")
    if query.labels:
        arguments.append("keys=keys")
    if query.unit.declined:
        arguments.append("person=False")
    elif query.unit.person is not None:
        if not query.unit.guessed:
            arguments.append(f"person={query.unit.person!r}")
        if query.max_rows:
            arguments.append(f"max_rows={query.max_rows}")
        if query.max_groups and selection.by:
            arguments.append(f"max_groups={query.max_groups}")
    return f"df.priv.{query.mechanism}({', '.join(arguments)}, bounds={{{', '.join(pairs)}}})"


def _too_few_values(query: Query, failed: list[Hashable], bounds: Mapping[Hashable, Bounds]) -> str:
    return (
        f"Too few values stood out from the noise in {list_names(failed)}, so those answers are "
        "NaN. Name fewer columns, raise eps, or fill in the range that you know: "
        f"{_line_to_type(query, bounds)}"
    )


def bounds_notices(query: Query, ranges: ColumnBounds, spent: Fraction) -> list[str]:
    notices = [spent_notice(spent / query.allowance.share, "bounds")]
    bounds = {column: ends for column, (ends, _) in ranges.items()}
    if found := [column for column in query.unbounded if column in ranges]:
        pairs = ", ".join(f"{column!r} {spell_bounds(bounds[column])}" for column in found)
        notices.append(
            f"Found {pairs}. The intervals allow for values that were clipped, but cannot for a "
            "few far beyond the rest; pass bounds= to choose them."
        )
    clipped = {column: each for column, (_, each) in ranges.items() if each}
    if endless := [name for name, each in clipped.items() if math.isinf(each.below + each.above)]:
        notices.append(
            f"The values of {list_names(endless)} show no end, so intervals are left open."
        )
    if failed := [column for column in query.unbounded if column not in ranges]:
        notices.append(_too_few_values(query, failed, bounds))
    return notices


def _found_limits(query: Query, limits: ContributionLimits) -> list[str]:
    found, rows, keys = [], limits.rows, query.selection.keys
    if rows.max_total is not None:
        found.append(f"max_rows={rows.most_rows}")
        if query.selection.by:
            found[0] += f", max_groups={min(rows.most_groups, len(keys or ()) or math.inf)}"
            if rows.max_total > 1:
                found[0] += f" and {count_of(rows.max_total, 'row')} in all"
        if limits.values != rows and not set(query.stats) <= {*COUNTS, "sum"}:
            found.append(
                f"{count_of(limits.values.max_total or 1, 'row')} for averages and percentiles"
            )
    groups_found = query.max_groups is None and query.spans_groups and rows.max_total != 1
    if "people" in query.stats and groups_found:
        found.append(f"max_groups={limits.people.max_groups} for counting people")
    for column, most in (limits.totals.by_column if limits.totals else {}).items():
        found.append(f"a total of {_plain_number(most):,} in {column!r}")
    return found


def _blank_notices(query: Query, limits: ContributionLimits) -> list[str]:
    person = query.unit.person
    if limits.blank_rows:
        return [
            f"About {count_of(limits.blank_rows, 'row has', 'rows have')} no {person!r}. Each is "
            "protected as a person, but does not count among a group's people."
        ]
    if query.may_be_blank and not query.unit.guessed:
        return [
            f"Any rows with a blank {person!r} are one person together, so the intervals cannot "
            "allow for them: give them ids first."
        ]
    return []


def limits_notices(query: Query, limits: ContributionLimits, spent: Fraction) -> list[str]:
    if not spent:
        return []
    person, notices = query.unit.person, [spent_notice(spent / query.allowance.share, "limits")]
    options = "max_rows= and max_groups=" if query.selection.by else "max_rows="
    if found := _found_limits(query, limits):
        notices.append(f"Each person was limited to {'; '.join(found)}.")
    if limits.saw_nobody and query.unit.guessed:
        notices.append(
            f"Too few people stood out from the noise in {person!r}, so the estimates are NaN, and "
            f"the intervals cannot be closed. If it is the person, pass {options} from what you "
            "know; if not, pass person=False."
        )
    elif limits.is_open:
        notices.append(
            f"Too few people stood out from the noise to show how much one {person!r} may have, so "
            "estimates may be far too low, and the intervals cannot allow for that and are left "
            f"open. Pass {options} from what you know, or raise eps."
        )
    elif found:
        few = f", but cannot for under {count_of(limits.hidden, 'person', 'people')}"
        few += " far beyond the rest"
        notices.append(
            f"The intervals allow for what that cut off{few if limits.hidden else ''}; pass "
            f"{options} to choose the limits."
        )
    notices += _blank_notices(query, limits)
    if limits.totals is not None:
        failed = [each for each in query.selection.columns if each not in limits.totals_lost]
        notices += [_too_few_values(query, failed, query.bounds)] if failed else []
    return notices


def threshold_notice(threshold: int, shown: int) -> str:
    return (
        f"Groups with a noisy count below {count_of(threshold, 'person', 'people')} are withheld"
        f"{'' if shown else ', which left none'}; list the groups with keys= to answer them all."
    )

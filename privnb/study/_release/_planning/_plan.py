"""Every column's treatment: by its role, or by last month's."""

from privnb.study._release._columns._lookups import Links, find_lookup_links
from privnb.study._release._dates._shifting import EventTimes
from privnb.study._release._planning._keys import group_by_sites, name_spaces
from privnb.study._release._planning._offsets import (
    choose_clock,
    hide_shared_days,
    widen_dated_traits,
)
from privnb.study._release._planning._previous import carry_over
from privnb.study._release._planning._roles import look_again, settle_date_parts, treat_by_role
from privnb.study._release._stored._memory import Memory
from privnb.study._release._treatment import UNLINKED, Plan, Treatment, dropped
from privnb.study._structure._schema import Place, Schema


def make_plan(
    schema: Schema, k: int, redact: set[Place], previous: Memory | None
) -> tuple[Plan, Links, EventTimes]:
    """Decide every column's treatment, and find how lookup tables and event times are reached."""
    plan = {
        place: Treatment("redacted") if place in redact else treat_by_role(schema, place)
        for table, frame in schema.tables.items()
        for place in ((table, name) for name in frame.columns)
    }
    settle_date_parts(schema, plan)
    settled = carry_over(schema, plan, previous) if previous else set()
    name_spaces(schema, plan, settled)
    hide_shared_days(schema, plan, settled)
    choose_clock(schema, plan, settled)
    widen_dated_traits(schema, plan, settled)
    times = EventTimes(schema, plan)
    look_again(schema, plan, settled, times)
    links = find_lookup_links(schema, plan)
    for place in plan:
        unlinked = schema.people[place[0]] is None and all(key[0] != place[0] for key in links)
        if unlinked and len(schema.tables[place[0]]):
            plan[place] = dropped(UNLINKED)
    group_by_sites(schema, plan, links, k, is_first=previous is None)
    return plan, links, times

"""Traits that may be what a study is about, such as a trial's arm, and the line that keeps them."""

from collections.abc import Hashable

from privnb._data._column_names import Vocabulary
from privnb._data._roles._profile import Profile
from privnb._data._roles._traits import known_to_others
from privnb._reporting._notices import list_names
from privnb.study._release._columns._cells import cells_at, sample_rows
from privnb.study._release._treatment import Plan, place_name, places_of
from privnb.study._structure._names import AGES, BIRTHS, SEXES
from privnb.study._structure._schema import Place, Role, Schema

_OUTCOMES = Vocabulary(
    "arm armcd trt* treat treated treatment rx placebo intervention allocation randomi* dose "
    "outcome* endpoint response responder result score died dead event censor* cnsr surv futime "
    "survival survived survtime relapse* recur* remission readmi* churn*"
)
_MOST_CODES = 20


def _role_that_keeps(schema: Schema, place: Place) -> Role | None:
    """None for what others may know of a person, which must stay a trait."""
    name, cells = place[1], cells_at(schema, place).dropna()
    profile = Profile(name, cells.iloc[sample_rows(len(cells))].reset_index(drop=True))
    if any(name in each for each in (AGES, BIRTHS, SEXES)):
        return None
    if known_to_others(profile, sensitive=name in _OUTCOMES):
        return None
    counted = len(profile.numbers) and (profile.distinct > _MOST_CODES or not profile.is_whole)
    return "measure" if counted else "code"


def outcome_notices(schema: Schema, plan: Plan) -> list[str]:
    """Give the line for the traits that are named as outcomes, or else its pattern."""
    keeping = {
        place: role
        for place in places_of(plan, "trait")
        if place not in schema.declared
        and not plan[place].dated
        and schema.roles[place] == "trait"
        and (role := _role_that_keeps(schema, place))
    }
    if not keeping:
        return []
    shown = [place for place in keeping if place[1] in _OUTCOMES or place[1] == "status"]
    chosen = {place: role for place, role in schema.roles.items() if place in schema.declared}
    chosen |= {place: keeping[place] for place in shown}
    roles: dict[str, dict[Hashable, Role]] = {}
    for (table, name), role in chosen.items():
        roles.setdefault(table, {})[name] = role
    if shown:
        how = f"To keep such outcomes or trial arms as they are, give Study roles={roles!r}"
    else:  # a line that named some trait at a guess would be pasted, and expose it
        how = (
            "If one is an outcome or a trial's arm, keep it by giving Study "
            f"roles={{{next(iter(keeping))[0]!r}: {{its_name: 'code'}}}}, or 'measure' for a number"
        )
    return [
        f"Generalised as traits: {list_names(map(place_name, shown or keeping), 5)}. {how}. A kept "
        "column is not k-anonymous, so keep only what others would not know of a person."
    ]

"""Whether a column describes the person, or something that happened to them.

With one row a person every column is fixed, so names and neighbours must tell the two apart.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, words_but_numbers
from privnb._data._roles._sensitive import is_sensitive
from privnb._data._roles._traits import POSTAL_NAMES, known_to_others
from privnb.study._structure._behaviour import holders_of, is_surely_fixed
from privnb.study._structure._columns import Observed
from privnb.study._structure._names import (
    AGES,
    AMOUNTS,
    BIRTHS,
    DEATHS,
    SEXES,
    names_a_code,
    table_stem,
)
from privnb.study._structure._schema import Guess

FIXED = 0.8  # kappa, which leaves room for typing errors and for people who move
_STEADY = 0.4  # enough, for what others may know
_LONGEST_FOLLOW_UP = 3_650  # days
_EVENTS = Vocabulary(
    "event* visit* encounter* admission* stay episode* operation* surger* procedure* treatment* "
    "diagnos* condition* complication* prescription* medication* vaccin* immuni* lab test "
    "result* observation* measurement* appointment* referral* transplant* biops* ae cm order "
    "purchase* transaction* payment* claim* booking* trip incident* accident* absence* exam "
    "session* followup assessment* checkup screening* scan outcome* "
    "besuch* aufenthalt* eingriff* bestellung* consulta* cirugia* ingreso* pedido* "
    "sejour* commande* 手术 就诊 住院 订单"
)
_HAPPENINGS = Vocabulary(
    "admit* admiss* adm disch* enrol* random* rand consent* screen* baseline index onset diagnos* "
    "dx operat* op surg* procedure transplant* tx treat* dose vaccin* visit* seen followup fu "
    "relapse* recur* progress* event test* sample* collect* refer* accept* entry exit start* stop* "
    "end ended signup registered registration created order* purchase* cancel* churn* rfstdtc "
    "rfendtc rfxstdtc rfxendtc rficdtc aufnahme* entlass* ingreso alta entree sortie 入院 出院 手术"
)
_DAYS = {"date", "day", "dt", "time", "datetime", "timestamp", "when", "datum", "fecha", "data"}
_OUTCOMES = Vocabulary("result outcome stage diagnosis dx response severity finding dose dosage")
_MEANS = Vocabulary("income salary wage wages earnings insurance payer payor religion")
_HOMES = Vocabulary("addr* adress* residen* wohn* domicil* direccion* 地址")


@dataclass(frozen=True, eq=False)
class Setting:
    """The table that a column stands in."""

    name: str
    table: pd.DataFrame
    person_table: str | None

    @property
    def lists_people(self) -> bool:
        return self.name == self.person_table

    @property
    def lists_events(self) -> bool:
        """Whether its name says so. A lone frame is called "events" whatever it holds."""
        last = "".join(table_stem(self.name)[-1:])
        if last == "up":  # of a follow-up or a check-up
            last = "".join(table_stem(self.name)[-2:])
        return last in _EVENTS and (self.person_table not in (None, self.name) or last != "event")


def _gaps(seen: Observed, table: pd.DataFrame) -> Iterator[tuple[Hashable, np.ndarray]]:
    """The days to each date of the same row."""
    own = seen.cells.dt.tz_localize(None).to_numpy().astype("M8[D]")
    for name, cells in table.items():
        if cells.dtype.kind == "M":
            gaps = own - cells.take(seen.rows).dt.tz_localize(None).to_numpy().astype("M8[D]")
            if len(days := np.abs(gaps[~np.isnat(gaps)].astype(np.int64))):
                yield name, days


def _dates_an_event(seen: Observed, setting: Setting) -> bool:
    """Whether a date of which each person has one is an event's, and so keeps its intervals."""
    dates, called = seen.cells.dropna(), seen.called
    if dates.dtype.kind != "M" or dates.empty:
        return False
    if any(name in BIRTHS or name in DEATHS for name in (called, setting.name)):
        return False
    gaps = dict(_gaps(seen, setting.table))
    if any(np.ptp(np.quantile(gaps[name], [0.1, 0.9])) < 90 for name in gaps if name in BIRTHS):
        return False  # it gives the birth, as the start of a pension does
    near = any(
        days.any() and np.median(days) < 180 and not (name in BIRTHS or name in DEATHS)
        for name, days in gaps.items()
    )
    low, high = np.quantile(dates.dt.year, [0.1, 0.9])
    # Dates that span decades, such as of hiring, tell people apart even when they are moved.
    if called in _HAPPENINGS:
        beside = any(
            name in _HAPPENINGS and days.any() and np.median(days) < _LONGEST_FOLLOW_UP
            for name, days in gaps.items()
        )
        return bool(high - low <= 5 or near or beside or setting.lists_events)
    if is_surely_fixed(seen.codes, seen.people, FIXED):
        return False
    plain = _DAYS.issuperset(words_but_numbers(called) or [""])
    if plain and (setting.lists_events or not setting.lists_people):
        return True
    return bool(high - low <= 10 and (near or setting.lists_events))


def _is_a_home(seen: Observed, setting: Setting, known: str) -> bool:
    """Whether it says where people live, though they move."""
    if setting.name in _HOMES:
        return True
    postal = seen.called in POSTAL_NAMES or ("postal" in known and not names_a_code(seen.name))
    places = holders_of(seen.people, seen.codes)
    return postal and bool((places <= 2).sum() >= 0.8 * len(places))


def _belongs_to_events(seen: Observed, setting: Setting) -> bool:
    """Whether a column that no one else would know is fixed only for want of a second event."""
    last = "".join(words_but_numbers(seen.called)[-1:])
    surely = is_surely_fixed(seen.codes, seen.people, FIXED)
    if last in _OUTCOMES or words_but_numbers(seen.called) == ["status"]:
        return seen.kappa < 1 or (not surely and (setting.lists_events or seen.has_repeats))
    if not setting.lists_events or surely or seen.called in _MEANS:
        return False
    # A column that is filled on one of each person's many rows was asked of them once.
    return seen.has_repeats or bool(np.bincount(seen.people + 1)[1:].mean() < 1.5)


def trait_role(seen: Observed, setting: Setting, dated: bool) -> Guess | None:
    """The column's role if it is a trait, or an event's date that might be taken for one."""
    profile, called = seen.profile, seen.called
    fixed = setting.lists_people or seen.kappa >= FIXED
    if fixed and _dates_an_event(seen, setting):
        return "date", "the date of each person's one event"
    if setting.lists_people:
        return "trait", "describes the person"
    known = known_to_others(profile, sensitive=is_sensitive(profile))
    vital = called in BIRTHS or called in AGES or (dated and called in DEATHS)
    if fixed and (
        dated or known or vital or called in SEXES or not _belongs_to_events(seen, setting)
    ):
        return "trait", "the same on each person's rows" if seen.kappa == 1 else "seldom changes"
    if vital:
        return "trait", "an age, or the date of a birth or death"
    if dated or not known:
        return None
    measured = called in AMOUNTS and called not in Vocabulary("height")
    if (called in SEXES and profile.distinct <= 8) or (seen.kappa >= _STEADY and not measured):
        return "trait", f"{known}, and seldom changes"
    return ("trait", "says where people live") if _is_a_home(seen, setting, known) else None

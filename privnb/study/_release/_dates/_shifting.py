"""Moving each person's dates by their offset."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb.study._release._columns._cells import cells_at, distinct_ids, texts_at
from privnb.study._release._dates._reading import WHOLE, Dates, read_dates, read_year_and_month
from privnb.study._release._dates._stand_ins import are_placeholders, months_meant
from privnb.study._release._treatment import Plan, Treatment, places_of
from privnb.study._structure._schema import Place, Schema

_DAYS_A_MONTH = 365.25 / 12


def dates_at(schema: Schema, plan: Plan, place: Place, rows: np.ndarray | None = None) -> Dates:
    """A column's dates, with its shared days blank, so that not even the order of rows has them."""
    dates = _read(schema, plan, place, rows)
    if not (days := plan[place].shared_days):
        return dates
    shared = np.isin(dates.moments.astype("M8[D]"), np.array(days, "M8[D]")) & (dates.months <= 1)
    moments = np.where(shared, np.datetime64("NaT", "D"), dates.moments)
    return replace(dates, moments=moments, shared=int(shared.sum()))


def _read(schema: Schema, plan: Plan, place: Place, rows: np.ndarray | None) -> Dates:
    treatment, column = plan[place], cells_at(schema, place, rows)
    if not treatment.part:
        return read_dates(column)
    name = next(each for each in schema.tables[place[0]] if str(each) == treatment.partner)
    partner = cells_at(schema, (place[0], name), rows)
    both = (column, partner) if treatment.part == "year" else (partner, column)
    return read_year_and_month(*both, treatment.stand_in_months)


class EventTimes:
    """The whole dates that go with a table's rows: its own, or those of each row's visit."""

    def __init__(self, schema: Schema, plan: Plan) -> None:
        self._schema, self._plan = schema, plan
        self._parents: dict[str, list[tuple[str, np.ndarray]]] = {}

    def of(self, table: str) -> Iterator[np.ndarray]:
        yield from self._own(table)
        if table not in self._parents:
            self._parents[table] = list(self._find_parents(table))
        for parent, rows in self._parents[table]:
            for moments in self._own(parent):
                yield np.append(moments, np.datetime64("NaT", "D"))[rows]

    def _own(self, table: str) -> Iterator[np.ndarray]:
        for place in places_of(self._plan, "date", table=table):
            dates, treatment = dates_at(self._schema, self._plan, place), self._plan[place]
            vague = (months_meant(dates, treatment) != WHOLE) | are_placeholders(dates, treatment)
            if not vague.all():
                yield np.where(vague, np.datetime64("NaT", "D"), dates.moments)

    def _find_parents(self, table: str) -> Iterator[tuple[str, np.ndarray]]:
        schema = self._schema
        for link in places_of(self._plan, "token", table=table):
            entity = schema.entities.get(link)
            for key, named in schema.entities.items():
                if named != entity or named == schema.person_entity or key[0] == table:
                    continue
                if not places_of(self._plan, "date", table=key[0]):
                    continue
                key_codes, keys = distinct_ids(cells_at(schema, key))
                filled = np.flatnonzero(key_codes >= 0)
                if len(keys) < 0.99 * len(filled):
                    continue
                row_of = np.full(len(keys) + 1, -1)
                row_of[key_codes[filled]] = filled
                codes, ids = distinct_ids(cells_at(schema, link))
                found = pc.index_in(ids, keys).fill_null(-1).to_numpy()
                yield key[0], row_of[np.append(found, -1)[codes]]


def _month_numbers(moments: np.ndarray) -> np.ndarray:
    return moments.astype("M8[M]").view(np.int64)


def _move_periods(
    moments: np.ndarray, months: np.ndarray, days: np.ndarray, beside: Iterable[np.ndarray]
) -> np.ndarray:
    """The month in which each partial date lands.

    One that holds a whole date of the same event follows that date. Otherwise the point in a
    history at which the month turns would give the offset away.
    """
    start = _month_numbers(moments)
    steps = np.rint(days / _DAYS_A_MONTH / months).astype(np.int64)
    settled = np.zeros(len(start), bool)
    for whole in beside:
        holds = ~settled & ~np.isnat(whole) & (_month_numbers(whole) // months == start // months)
        landed = _month_numbers(whole + days.astype("m8[D]")) // months
        steps[holds] = (landed - start // months)[holds]
        settled |= holds
    return (start + steps * months).view("M8[M]")


def shift_dates(
    dates: Dates, treatment: Treatment, days: np.ndarray, beside: Iterable[np.ndarray] = ()
) -> np.ndarray:
    """Move whole dates by ``days``, and partial ones by whole periods. Placeholders stay."""
    still = are_placeholders(dates, treatment) | np.isnat(dates.moments)
    moved = dates.moments + np.where(still, 0, days).astype("m8[D]")
    months = months_meant(dates, treatment)
    rows = np.flatnonzero((months != WHOLE) & ~still)
    if len(rows):
        raw = dates.moments[rows]
        landed = _move_periods(raw, months[rows], days[rows], (each[rows] for each in beside))
        last = (dates.months[rows] == WHOLE) & (treatment.stand_in_day == 31)
        within = raw - (raw.astype("M8[M]") + last).astype(raw.dtype)
        moved[rows] = (landed + last).astype(raw.dtype) + within
    return moved


def _date_texts(moments: np.ndarray, months: int) -> list[str]:
    if months == 3:
        return [f"{1970 + at // 12}-Q{at % 12 // 3 + 1}" for at in _month_numbers(moments).tolist()]
    timed = (moments != moments.astype("M8[D]")).any()
    fine = (moments != moments.astype("M8[s]")).any()
    unit = {12: "Y", 1: "M", WHOLE: "us" if fine else "s" if timed else "D"}[months]
    return list(moments.astype(f"M8[{unit}]").astype(str))


def write_dates(
    moved: np.ndarray, dates: Dates, source: pd.Series, treatment: Treatment
) -> pd.Series:
    """Dates if all are whole, numbers if years were, and otherwise text such as ``2020-05``."""
    filled = ~np.isnat(moved)
    in_years = source.dtype.kind in "iuf" and not dates.typed and (dates.months[filled] == 12).all()
    if treatment.part or in_years:
        years, months_in = np.divmod(_month_numbers(moved), 12)
        numbers = pd.Series(years + 1970)
        if treatment.part == "month":
            numbers = pd.Series(months_in // treatment.stand_in_months + 1)
            filled &= dates.months != 12
        return numbers if filled.all() else numbers.astype("Int64").where(filled)
    if dates.typed or not dates.months.any():
        if dates.zone is None or treatment.by_clock:
            return pd.Series(moved)
        if dates.ahead is None:
            return pd.Series(moved).dt.tz_localize(dates.zone)
        return pd.Series(moved - dates.ahead).dt.tz_localize("UTC").dt.tz_convert(dates.zone)
    texts: list[str] = []
    codes = np.full(len(moved), -1)
    for months in np.unique(dates.months[filled]):
        rows = filled & (dates.months == months)
        distinct, numbers = np.unique(moved[rows], return_inverse=True)
        codes[rows] = len(texts) + numbers
        texts += _date_texts(distinct, months)
    return texts_at(pa.array(texts, pa.large_string()), codes)

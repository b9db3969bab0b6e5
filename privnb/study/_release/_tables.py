"""Writing the tables: each column by its treatment, and the rows in an order of their own."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._scan import identifiers_in
from privnb._data._texts import distinct_texts
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.study._release._cohorts import Cohorts
from privnb.study._release._columns._cells import cells_at, texts_at
from privnb.study._release._columns._events import (
    blank_out,
    pool_codes,
    spelling_out,
    treat_measure,
)
from privnb.study._release._columns._free_text import redact_column
from privnb.study._release._columns._lookups import Links, count_users
from privnb.study._release._columns._raw_ids import holding_raw_ids
from privnb.study._release._columns._tokens import tokenize
from privnb.study._release._columns._traits import read_alike, write_labels
from privnb.study._release._dates._shifting import EventTimes, dates_at, shift_dates, write_dates
from privnb.study._release._treatment import RARE, Plan, dropped, place_name, places_of
from privnb.study._structure._schema import Place, Schema


@dataclass(eq=False)
class TableWriter:
    """Fills ``columns``, at the input's ``rows``. A column that fails the scan leaves ``plan``."""

    schema: Schema
    plan: Plan
    links: Links
    times: EventTimes
    cohorts: Cohorts
    offsets: np.ndarray
    k: int
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    columns: dict[Place, pd.Series] = field(default_factory=dict)
    hidden: dict[Place, int] = field(default_factory=dict)  # cells pooled or left blank
    as_they_were: set[Place] = field(default_factory=set)  # traits that needed no label
    _users: dict[str, np.ndarray] = field(default_factory=dict)
    _moved: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def write(self, tokens: pa.Array, secret: bytes) -> dict[str, pd.DataFrame]:
        """Return the tables. ``rows`` then holds the input's position of each released row."""
        self._choose_rows()
        self.columns = tokenize(self.schema, self.plan, self.rows, secret)
        with Progress("Releasing", total=len(self.plan) + len(self.rows)) as progress:
            for table in self.rows:
                pooled: list[tuple[pd.Series, np.ndarray]] = []
                for kind in ("code", "trait", "date", "measure", "detail", "redacted", "empty"):
                    for place in places_of(self.plan, kind, table=table):
                        self.columns[place] = self._treat(place, pooled)
                        progress.advance()
            self._scan()
            ranks = pc.rank(tokens).to_numpy()
            tables = {}
            for table in self.rows:
                tables[table] = self._in_order(table, ranks)
                progress.advance()
        return tables

    def _choose_rows(self) -> None:
        self._users = count_users(self.schema, self.links, self.cohorts.shown)
        for table, people in self.schema.people.items():
            if all(
                each.kind == "dropped" for place, each in self.plan.items() if place[0] == table
            ):
                continue
            if people is not None:
                kept = np.append(self.cohorts.shown, False)[people]
            else:
                users = self._users.setdefault(table, np.zeros(len(self.schema.tables[table]), int))
                # A token says nothing, and keeps its row for the joins. A code speaks for itself.
                by_code = any(
                    key[0] == table and self.plan[key].kind != "token" for key in self.links
                )
                kept = users >= (self.k if by_code else 0)
            self.rows[table] = np.flatnonzero(kept)

    def _people(self, table: str) -> np.ndarray:
        people = self.schema.people[table]
        return np.full(len(self.rows[table]), -1) if people is None else people[self.rows[table]]

    def _treat(self, place: Place, pooled: list[tuple[pd.Series, np.ndarray]]) -> pd.Series:
        table, treatment = place[0], self.plan[place]
        rows, people = self.rows[table], self._people(table)
        column = cells_at(self.schema, place, rows)
        if treatment.kind == "empty":
            return pd.Series(np.full(len(rows), np.nan))
        if treatment.kind == "trait":
            released = write_labels(self.cohorts.labels[place], people, column)
            if read_alike(released, column):
                self.as_they_were.add(place)
            return released
        if treatment.kind == "date":
            dates = dates_at(self.schema, self.plan, place, rows)
            beside = (moments[rows] for moments in self.times.of(table))
            moved = shift_dates(dates, treatment, self.offsets[people], beside)
            self._moved.setdefault(table, []).append(moved)
            self.hidden[place] = dates.unread + dates.shared
            return write_dates(moved, dates, column, treatment)
        if treatment.kind == "code":
            released, rare = pool_codes(column, people, self.k)
            if rare.any():
                pooled.append((column, rare))
            self.hidden[place] = int(rare.sum())
            return released
        hide = np.zeros(len(rows), bool)
        if self.schema.people[table] is None:
            hide = self._users[table][rows] < self.k
        for code, rare in pooled:
            hide |= rare & spelling_out(column, code, people, self.k)
        if treatment.kind == "measure":
            released, extreme = treat_measure(column, people, self.k)
            hide |= extreme
        elif treatment.kind == "redacted":
            released = redact_column(self.schema, place, rows)
        else:
            numeric = column.dtype.kind in "biufm"
            released = column if numeric else texts_at(*distinct_texts(column)[::-1])
        hide &= column.notna().to_numpy()
        self.hidden[place] = int(hide.sum())
        return (
            blank_out(released, hide) if released.dtype.kind != "O" else released.mask(hide, RARE)
        )

    def _scan(self) -> None:
        """Read what is about to be shown, so that safety does not rest on the roles."""
        shown = places_of(self.plan, "trait", "code", "measure", "detail", "redacted")
        texts = {
            place: self.columns[place] for place in shown if self.columns[place].dtype.kind == "O"
        }
        for place, rows in holding_raw_ids(self.schema, texts).items():
            if rows.any():
                self.columns[place] = self.columns[place].mask(rows, RARE)
                self.hidden[place] = self.hidden.get(place, 0) + int(rows.sum())
        for place in shown:
            if kinds := " and ".join(identifiers_in(self.columns[place].rename(place[1]))):
                if self.plan[place].kind == "redacted":
                    raise InputError(
                        f"Nothing was released, as {place_name(place)!r} still holds {kinds} "
                        "after redaction. Take it out of redact= to have it dropped."
                    )
                self.plan[place] = dropped(f"holds {kinds}")
                del self.columns[place]

    def _in_order(self, table: str, ranks: np.ndarray) -> pd.DataFrame:
        """Sort by person and moved time, then by the cells, which leaves nothing to the input."""
        places = [place for place in self.plan if place[0] == table and place in self.columns]
        rows, people = self.rows[table], self._people(table)
        keys = []
        if self.schema.people[table] is not None:
            moved = self._moved.pop(table, [])
            if not moved and (first := next(self.times.of(table), None)) is not None:
                moved = [first[rows]]  # one offset for all of a person's rows keeps their order
            keys = [pa.array(each) for each in (ranks[people], *moved)]
        # A day or a wave that is a plain number should come before a token, which is random.
        by = sorted(places, key=lambda place: self.plan[place].kind == "token")
        keys += [pa.array(self.columns[place], from_pandas=True) for place in by]
        named = {str(at): key for at, key in enumerate(keys) if key.null_count < len(key)}
        order = np.arange(len(rows))
        if named:
            sort_keys = [(name, "ascending") for name in named]
            order = pc.sort_indices(pa.table(named), sort_keys).to_numpy().astype(np.intp)
        del keys, named
        self.rows[table] = rows[order]
        cells = (self.columns.pop(place).take(order).reset_index(drop=True) for place in places)
        frame = pd.DataFrame(dict(enumerate(cells)), index=pd.RangeIndex(len(rows)), copy=False)
        frame.columns = pd.Index([place[1] for place in places], tupleize_cols=False)
        return frame

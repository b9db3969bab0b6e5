"""The check of a release. It reads the finished tables, and shares no step with their making."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import column_of, distinct_counts
from privnb._data._people import person_codes
from privnb._data._scan import identifiers_in
from privnb._data._texts import distinct_texts
from privnb._reporting._progress import Progress
from privnb.errors import CheckFailed
from privnb.study._release._treatment import RARE, Plan, filled_roles, place_name, places_of
from privnb.study._structure._schema import Place, Schema, registers

_WEEK, _YEAR = np.timedelta64(7, "D"), np.timedelta64(364, "D")
_ISO = r"^(1[6-9]\d\d|2[01]\d\d)(?:-(\d\d)(?:-(\d\d)(?:[T ].*)?)?|-?Q([1-4]))?$"
_TOKEN = "^[b-df-hj-np-tv]{20}$"


@dataclass(frozen=True, eq=False)
class ReleaseCheck:
    """``sources`` has the input's position of each row. ``last_seen`` is by person."""

    schema: Schema
    plan: Plan
    tables: dict[str, pd.DataFrame]
    sources: dict[str, np.ndarray]
    last_seen: np.ndarray
    k: int

    def run(self) -> None:
        """Raise ``CheckFailed`` at the first promise that the tables break."""
        steps = [self._rows, self._joins, self._intervals, self._traits]
        steps += [self._codes, self._lookups, self._cells]
        with Progress("Checking", total=len(steps)) as progress:
            for step in steps:
                for fault in step():
                    raise CheckFailed(
                        f"Nothing was released, as {fault}. This is a fault in privnb. Please "
                        "report it, and leave that column out meanwhile."
                    )
                progress.advance()

    def _released(self, place: Place) -> pd.Series:
        return column_of(self.tables[place[0]], place[1])

    def _raw(self, place: Place) -> pd.Series:
        return column_of(self.schema.tables[place[0]], place[1]).take(self.sources[place[0]])

    def _whose(self, table: str) -> np.ndarray:
        people = self.schema.people[table]
        return (
            np.full(len(self.sources[table]), -1) if people is None else people[self.sources[table]]
        )

    def _shown(self) -> np.ndarray:
        shown = np.zeros(len(self.last_seen) + 1, bool)
        for table in self.tables:
            shown[self._whose(table)] = True
        return shown[:-1]

    def _rows(self) -> Iterator[str]:
        shown = np.append(self._shown(), False)
        for table, frame in self.tables.items():
            if any(self.plan[table, name].kind == "dropped" for name in frame.columns):
                yield f"{table!r} has a column that was to be dropped"
            if (people := self.schema.people[table]) is not None:
                copies = np.bincount(self.sources[table], minlength=len(people))
                if len(frame) != copies.sum() or (copies != shown[people]).any():
                    yield f"{table!r} does not have exactly the rows of the released people"

    def _joins(self) -> Iterator[str]:
        """Ids and tokens must pair off one to one, over all the columns that name one thing."""
        spaces: dict[str, list[Place]] = {}
        for place in places_of(self.plan, "token"):
            spaces.setdefault(self.plan[place].namespace, []).append(place)
        for places in spaces.values():
            spellings: list[pa.Array] = []
            tokens: list[pa.Array] = []
            for place in places:
                codes, texts = distinct_texts(self._raw(place))
                cells = pa.array(self._released(place), pa.large_string(), from_pandas=True)
                row_of = np.zeros(len(texts) + 1, np.intp)
                row_of[codes] = np.arange(len(codes))
                blank = cells.is_null().to_numpy(zero_copy_only=False)
                if not cells.take(row_of[codes]).equals(cells) or not blank[codes < 0].all():
                    yield f"one id has two tokens in {place_name(place)!r}"
                spellings.append(texts)
                own = cells.take(row_of[:-1])
                tokens += own.chunks if isinstance(own, pa.ChunkedArray) else [own]
            raw = pa.chunked_array(spellings, pa.large_string()).combine_chunks()
            issued = (
                pa.chunked_array(tokens, pa.large_string()).combine_chunks().dictionary_encode()
            )
            if pc.all(pc.match_substring_regex(issued.dictionary, _TOKEN)).as_py() is False:
                yield f"{place_name(places[0])!r} holds something that is not a token"
            numbers = issued.indices.fill_null(-1).to_numpy()
            if self.plan[places[0]].exact:
                ids = raw.dictionary_encode().indices.to_numpy()
            else:
                ids = _id_codes(raw)
            for one, other in ((ids, numbers), (numbers, ids)):
                partner = np.full(one.max(initial=0) + 2, -1)
                partner[one] = other
                if (partner[one] != other).any() or partner[-1] != -1:
                    yield f"a join on {place_name(places[0])!r} would give other rows than it gave"

    def _intervals(self) -> Iterator[str]:
        """Every date of a person must have moved by the same whole weeks, and not by none.

        A partial date must have moved as far, to within the period that it stands for.
        """
        offsets = np.zeros(len(self.last_seen), "m8[us]")
        partial = []
        for place in places_of(self.plan, "date"):
            treatment, whose = self.plan[place], self._whose(place[0])
            if treatment.part == "month":
                continue
            (before, months), (after, _) = (
                self._moments(place, cells) for cells in (self._raw, self._released)
            )
            days = before.astype("M8[D]")
            shared = np.isin(days, np.array(treatment.shared_days, "M8[D]")) & (months <= 1)
            if not np.isnat(after[shared]).all():
                yield f"{place_name(place)!r} shows a day that many people share"
            exempt = np.isnat(before) | np.isin(days, np.array(treatment.placeholders, "M8[D]"))
            exempt |= shared | (days < np.datetime64("1679")) | (days >= np.datetime64("2261"))
            if treatment.stand_in_day:
                stamps = pd.DatetimeIndex(before)
                day = np.where(stamps.is_month_end, 31, stamps.day)
                months[(day == treatment.stand_in_day) & (months == 0)] = treatment.stand_in_months
            moves, vague = after - before, ~exempt & (months > 0)
            partial.append((place, moves[vague], months[vague], whose[vague]))
            moves, whose = moves[~exempt & ~vague], whose[~exempt & ~vague]
            first = offsets[whose] == np.timedelta64(0, "D")
            offsets[whose[first]] = moves[first]
            weeks = (
                (moves % _WEEK == np.timedelta64(0, "D"))
                & (abs(moves) >= _WEEK)
                & (abs(moves) <= _YEAR)
            )
            if not (weeks & (offsets[whose] == moves)).all():
                yield f"the dates in {place_name(place)!r} did not move with each person's others"
        for place, moves, months, whose in partial:
            unknown = np.where(
                offsets[whose] == np.timedelta64(0, "D"), _YEAR, np.timedelta64(0, "D")
            )
            slack = months.astype(int) * np.timedelta64(31, "D") + unknown
            if not (abs(moves - offsets[whose]) <= slack).all():
                yield f"the partial dates in {place_name(place)!r} did not move with the others"

    def _moments(
        self, place: Place, cells: Callable[[Place], pd.Series]
    ) -> tuple[np.ndarray, np.ndarray]:
        """When each cell begins, and how many months it stands for, or 0."""
        treatment, column = self.plan[place], cells(place)
        if treatment.part:
            name = next(n for n in self.schema.tables[place[0]] if str(n) == treatment.partner)
            part = cells((place[0], name)).astype("Float64")
            month = ((part - 1) * treatment.stand_in_months + 1).astype("Int64").astype("string")
            moments, months = _read_iso(
                column.astype("Float64").astype("Int64").astype("string")
                + ("-" + month.str.zfill(2)).fillna("")
            )
            return moments, np.maximum(months, treatment.stand_in_months)
        if self.schema.tables[place[0]].dtypes[place[1]].kind != "M":
            return _read_iso(column)
        moments, ahead = _on_the_clock(column)
        if ahead is not None and not treatment.by_clock:
            # The time that passed is what counts, so both are read with the input's hour.
            moments = moments - ahead + _on_the_clock(self._raw(place))[1]
        return moments, np.zeros(len(column), np.int8)

    def _traits(self) -> Iterator[str]:
        """Count people by all their labels, their registers, and what earlier releases say."""
        known = {"last seen": self.last_seen}
        for table in registers(self.schema, filled_roles(self.plan)):
            known[f"in {table}"] = np.isin(np.arange(len(self.last_seen)), self._whose(table))
        sites = [place for place, each in self.plan.items() if each.groups]
        for at, place in enumerate([*places_of(self.plan, "trait"), *sites]):
            codes, whose = pd.factorize(self._released(place))[0], self._whose(place[0])
            known[str(at)] = np.full(len(self.last_seen), -1)
            np.maximum.at(known[str(at)], whose, codes)
            if place not in sites and (known[str(at)][whose] != codes).any():
                yield f"someone has two labels in {place_name(place)!r}"
        sizes = pd.DataFrame(known)[self._shown()].value_counts()
        if sizes.min() < self.k:
            yield f"{sizes[sizes < self.k].sum():,} people share their traits with too few others"

    def _codes(self) -> Iterator[str]:
        for place in places_of(self.plan, "code"):
            codes, values = pd.factorize(self._released(place))
            filled = codes >= 0
            holders = distinct_counts(codes[filled], len(values), self._whose(place[0])[filled])
            if any(value != RARE for value in values[holders < self.k]):
                yield f"{place_name(place)!r} shows a code that fewer than {self.k} people have"

    def _lookups(self) -> Iterator[str]:
        """Follow the input's links from the released people, and count them at each lookup row."""
        tokens = places_of(self.plan, "token")
        joins = [((link[0], link[1]), (link[2], link[3])) for link in self.schema.links]
        joins += [(key, link) for link, key in joins]
        joins += [
            (one, other)
            for one, other in permutations(tokens, 2)
            if self.plan[one].namespace == self.plan[other].namespace
        ]
        reach = {
            table: pd.DataFrame({"row": rows, "person": self._whose(table)})
            for table, rows in self.sources.items()
            if self.schema.people[table] is not None and places_of(self.plan, "detail")
        }
        while onward := {(a, b) for a, b in joins if a[0] in reach and b[0] not in reach}:
            found: dict[str, list[pd.DataFrame]] = {}
            for link, key in onward:
                found.setdefault(key[0], []).append(self._follow(link, key, reach[link[0]]))
            reach |= {table: pd.concat(parts) for table, parts in found.items()}
        for place in places_of(self.plan, "detail"):
            if place[0] in reach:
                users = reach[place[0]].groupby("row")["person"].nunique()
                few = ~np.isin(self.sources[place[0]], users.index[users >= self.k])
                if any(cell != RARE for cell in self._released(place)[few].dropna().tolist()):
                    yield f"{place_name(place)!r} describes a row that too few people lead to"

    def _follow(self, link: Place, key: Place, rows: pd.DataFrame) -> pd.DataFrame:
        """From pairs of a person and a row of the link's table, those for the key's table."""
        (ours, spelt), (theirs, listed) = (
            distinct_texts(column_of(self.schema.tables[table], name))
            for table, name in (link, key)
        )
        ids = np.split(_id_codes(pa.concat_arrays([spelt, listed])), [len(spelt)])
        ours, theirs = np.append(ids[0], -1)[ours], np.append(ids[1], -1)[theirs]
        pairs = pd.DataFrame({"id": ours[rows["row"]], "person": rows["person"].to_numpy()})
        keys = pd.DataFrame({"id": theirs, "row": np.arange(len(theirs))})
        # k people for an id settle it, and all of them times all its rows could fill the memory.
        return keys[theirs >= 0].merge(pairs.drop_duplicates().groupby("id").head(self.k))

    def _cells(self) -> Iterator[str]:
        """No cell may read as an identifier, or be an id that has letters and digits."""
        texts = []
        for place in places_of(self.plan, "trait", "code", "measure", "detail", "redacted"):
            column = self._released(place)
            if kinds := identifiers_in(column):
                yield f"{place_name(place)!r} holds {' and '.join(kinds)}"
            if column.dtype.kind == "O":
                texts.append(distinct_texts(column)[1])
        shown = pa.chunked_array(texts, pa.large_string())
        for pattern in (r"\pL", r"\d", r"^.{5}"):
            shown = shown.filter(pc.match_substring_regex(shown, pattern))
        for place, role in self.schema.roles.items() if len(shown) else []:
            if role in ("key", "identifier") and self.plan[place].kind in ("token", "dropped"):
                raw = distinct_texts(column_of(self.schema.tables[place[0]], place[1]))[1]
                if pc.any(pc.is_in(raw, shown.combine_chunks())).as_py():
                    yield f"a value of {place_name(place)!r} stands in another column"


def _id_codes(spellings: pa.Array) -> np.ndarray:
    """Codes that are equal for the spellings of one id, and -1 for a blank."""
    return person_codes(pd.Series(spellings, dtype=pd.StringDtype("pyarrow")))


def _read_iso(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The cells that are written as a day, a month, a quarter or a year, and their months."""
    codes, texts = distinct_texts(column)
    parts = pd.Series([*texts.to_pylist(), ""], dtype=object).str.extract(_ISO)
    year, month, day, quarter = (pd.to_numeric(parts[at]).astype(float) for at in parts)
    months = np.select([day.notna(), month.notna(), quarter.notna()], [0, 1, 3], 12)
    first = {"year": year, "month": month.fillna(3 * quarter - 2).fillna(1), "day": day.fillna(1)}
    moments = pd.to_datetime(pd.DataFrame(first), errors="coerce").to_numpy("M8[us]")
    return moments[codes], months[codes]


def _on_the_clock(column: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """The local time, and how far it is ahead of UTC, if it has a zone."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.chunked_array(pa.array(column.array)).to_pandas(date_as_object=False)
    local = column.dt.tz_localize(None).to_numpy("M8[us]")
    if column.dt.tz is None:
        return local, None
    return local, local - column.dt.tz_convert(None).to_numpy("M8[us]")

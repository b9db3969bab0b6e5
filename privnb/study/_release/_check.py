"""The check of a release. It reads the finished tables, and shares no step with their making."""

from collections.abc import Iterator
from dataclasses import dataclass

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
from privnb.study._release._treatment import RARE, Plan, place_name, places_of
from privnb.study._structure._schema import Place, Schema

_WEEK, _YEAR = np.timedelta64(7, "D"), np.timedelta64(364, "D")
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
        steps = self._rows, self._joins, self._intervals, self._traits, self._codes, self._cells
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
        """Every whole date of a person must have moved by the same whole weeks, and not by none."""
        offsets = np.zeros(len(self.last_seen), "m8[us]")
        for place in places_of(self.plan, "date"):
            raw, released, treatment = self._raw(place), self._released(place), self.plan[place]
            if raw.dtype.kind != "M":
                raw, released = _iso_days(raw), _iso_days(released)
            before, after = _on_the_clock(raw), _on_the_clock(released)
            days = before.astype("M8[D]")
            exempt = np.isnat(before) | np.isin(days, np.array(treatment.placeholders, "M8[D]"))
            exempt |= (days < np.datetime64("1679")) | (days >= np.datetime64("2261"))
            if treatment.stand_in_day:
                stamps = pd.DatetimeIndex(before)
                day = np.where(stamps.is_month_end, 31, stamps.day)
                exempt |= day == treatment.stand_in_day
            moves, whose = (after - before)[~exempt], self._whose(place[0])[~exempt]
            first = offsets[whose] == np.timedelta64(0)
            offsets[whose[first]] = moves[first]
            weeks = (
                (moves % _WEEK == np.timedelta64(0)) & (abs(moves) >= _WEEK) & (abs(moves) <= _YEAR)
            )
            if not (weeks & (offsets[whose] == moves)).all():
                yield f"the dates in {place_name(place)!r} did not move with each person's others"

    def _traits(self) -> Iterator[str]:
        """Count people by all their labels, and by what an earlier release says of them."""
        known = {"last seen": self.last_seen}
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


def _iso_days(column: pd.Series) -> pd.Series:
    """The cells that are written as whole days. Partial dates have no exact interval."""
    days = column.astype(str).str.extract(r"^(\d{4}-\d\d-\d\d)(?:$|[T ])")[0]
    return pd.to_datetime(days, format="%Y-%m-%d", errors="coerce")


def _on_the_clock(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.chunked_array(pa.array(column.array)).to_pandas(date_as_object=False)
    return np.asarray(column.dt.tz_localize(None).to_numpy("M8[us]"))

"""Which columns hold the ids of the same things."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._column_names import words
from privnb._data._person_name import rank_of, reads_as_row_label
from privnb.study._structure._columns import Column, shared_codes
from privnb.study._structure._names import (
    AMOUNTS,
    STAFF,
    THINGS,
    likeness,
    names_a_code,
    names_a_key,
    names_a_relation,
    names_people,
    stem,
    table_stem,
)

_MOST = 0.5  # of a link's ids, which must be found; the others point nowhere
_ALL = 0.97
_FEWEST_FOR_RANGE = 20  # ids, before it means something that they span a key's range


class Evidence(IntEnum):
    """Why a column is taken to point to another. The greatest wins."""

    NONE = 0
    RANGE = 1  # small numbers that span the key's, which a measure may do by chance
    LIKE_NAME = 2
    VALUES = 3  # ids that no two columns would share by chance
    SAME_NAME = 4


@dataclass(eq=False)
class Entity:
    """The columns that name one kind of thing. The first is its key, if any is unique."""

    columns: list[Column]

    @property
    def key(self) -> Column:
        return self.columns[0]

    @cached_property
    def _encoded(self) -> tuple[list[np.ndarray], pa.Array]:
        return shared_codes(self.columns)

    @property
    def ids(self) -> pa.Array:
        return self._encoded[1]

    def codes(self, column: Column) -> np.ndarray:
        """Each row's place in ``ids``, or -1 for a blank."""
        return self._encoded[0][self.columns.index(column)]

    def within(self, table: str) -> list[Column]:
        return [column for column in self.columns if column.table == table]

    @property
    def noun(self) -> str:
        """What it names, in the words of its key or else of that key's table."""
        own = stem(self.key.name)
        return "_".join(own if len("".join(own)) > 1 else table_stem(self.key.table) or own)

    @property
    def is_code_list(self) -> bool:
        """Whether its values mean something outside the study, as diagnoses and towns do."""
        if any(column.holds_tokens for column in self.columns):
            return False
        names = [column.name for column in self.columns]
        if any(map(names_a_code, names)):
            return True
        return not any(names_a_key(name) or names_people(name) for name in names)


def _is_id_like(column: Column) -> bool:
    return names_a_key(column.name) or rank_of(column.name) is not None or column.holds_tokens


def _is_named_after_table(column: Column) -> bool:
    own = stem(column.name)
    return likeness(own, table_stem(column.table)) == 2 if own else names_a_key(column.name)


def _is_candidate(column: Column) -> bool:
    if not names_a_key(column.name) and column.name in AMOUNTS:
        return False
    if not column.may_hold_ids:
        return False
    return not (reads_as_row_label(column.name) and column.numbers is not None)


def _shares_found(links: Sequence[Column], key: Column) -> list[float]:
    """The share of each column's ids that the key holds, in one pass over the key."""
    sought = pa.array({each for link in links for each in link.sample}, pa.large_string())
    found = set(key.ids.filter(pc.is_in(key.ids, sought)).to_pylist())
    return [len(found.intersection(link.sample)) / len(link.sample) for link in links]


def _are_distinctive(link: Column, key: Column, share: float) -> bool:
    """Whether so many of the link's values would not lie among the key's by chance."""
    found = share * len(link.sample)
    if key.numbers is None:
        return not key.is_wordy or (found >= 3 and key.is_unique) or found >= _FEWEST_FOR_RANGE
    if link.numbers is None or len(key.numbers) < 2:
        return False
    if not key.is_unique and not _is_id_like(link):
        return False
    # The chance is how often the numbers beside the link's are among the key's.
    step = max(int(np.gcd.reduce(np.diff(key.numbers))), 1)
    beside = link.numbers[:: len(link.numbers) // 400 + 1, None] + step * np.array([-3, -1, 1, 3])
    hits = key.numbers.take(key.numbers.searchsorted(beside), mode="clip") == beside
    chance = (hits.sum() + 1) / (hits.size + 1)
    if chance < share / 4 and found * np.log(share / chance) > 8:
        return True
    # A run of numbers that starts far from zero, such as 100001 to 100500.
    start, end = float(key.numbers[0]), float(key.numbers[-1])
    return bool(start >= 10_000 and start > 5 * (end - start) and not link.is_unique)


def _spans(link: Column, key: Column) -> bool:
    """Whether the link's numbers are spread evenly from one end of the key's to the other."""
    if link.numbers is None or key.numbers is None or len(link.numbers) < _FEWEST_FOR_RANGE:
        return False
    places = np.searchsorted(key.numbers, link.numbers) / len(key.numbers)
    count = len(places)
    even = np.abs(places - np.linspace(0, 1, count)).max() < 1.7 / count**0.5
    slack = 5 * (1 / count - 1 / len(key.numbers)) + 1.5 / len(key.numbers)
    return bool(even and places[0] <= slack and 1 - places[-1] <= slack)


def _name_evidence(link: Column, key: Column, is_first: bool) -> int:
    own, theirs = stem(link.name), stem(key.name)
    alike = likeness(own, theirs)
    if key.is_unique and link.table != key.table and (not theirs or is_first):
        alike = max(alike, likeness(own, table_stem(key.table)))
    if link.is_unique and not own:  # its own key, or that of a table which adds columns
        return 0
    if alike and not _is_id_like(key) and not (is_first and key.is_unique):
        return 0
    return alike if alike == 2 or key.is_unique else 0


def _evidence(link: Column, key: Column, share: float, is_first: bool) -> Evidence:
    keyed = _is_id_like(link) and _is_id_like(key)
    alike = _name_evidence(link, key, is_first)
    same_table = link.table == key.table
    if alike == 2 and not same_table and (share >= _MOST or (keyed and share > 0)):
        return Evidence.SAME_NAME
    if share < _MOST / (2 if keyed else 1) or (
        same_table and np.array_equal(link.codes, key.codes)
    ):
        return Evidence.NONE
    if _are_distinctive(link, key, share):
        return Evidence.VALUES
    if share < _MOST or not key.is_unique or (link.is_unique and _is_named_after_table(link)):
        return Evidence.NONE
    if alike and (_is_id_like(link) or share >= _ALL):
        return Evidence.LIKE_NAME
    if not _is_id_like(key) and not is_first:
        return Evidence.NONE
    if link.name in STAFF and key.table in STAFF and names_a_key(link.name) and share >= _ALL:
        return Evidence.RANGE
    of_people = names_people(key.table) or names_people(key.name)
    if names_a_relation(link.name) and (of_people or same_table) and share >= 0.8:
        return Evidence.RANGE if len(link.ids) > 2 or names_a_key(link.name) else Evidence.NONE
    if words(link.name) == words(key.name) and not link.is_unique:  # such as a bare "id"
        return Evidence.RANGE
    names_another = _is_id_like(link) and bool(stem(link.name)) and not names_people(link.name)
    if link.is_unique or names_another or link.name in THINGS or names_a_code(link.name):
        return Evidence.NONE
    return Evidence.RANGE if share >= _ALL and _spans(link, key) else Evidence.NONE


def _best_keys(columns: Sequence[Column]) -> Iterable[tuple[Column, Column]]:
    """Each column that points to another, with that other."""
    firsts: dict[str, Column] = {}
    for column in columns:
        firsts.setdefault(column.table, column)
    claims = defaultdict(list)
    for key in columns:
        if not key.is_unique and not _is_id_like(key):
            continue
        for link, share in zip(columns, _shares_found(columns, key), strict=True):
            if link is key or not share:
                continue
            if evidence := _evidence(link, key, share, firsts[key.table] is key):
                near = evidence == Evidence.RANGE and link.table == key.table
                claims[link].append(((evidence, near, round(share, 1), -len(key.ids)), key))
    for link, found in claims.items():
        strongest, best = max(found, key=lambda claim: claim[0])
        for (evidence, *_), key in found:
            # Strong claims do not exclude each other, as several tables may list the same people.
            if key is best or (evidence >= Evidence.VALUES and evidence == strongest[0]):
                yield link, key


def _extensions(columns: Sequence[Column], linked: set[Column]) -> Iterable[tuple[Column, Column]]:
    """Tables that nothing else joins, and whose ``id`` is that of another table's rows."""
    joined = {column.table for column in linked}
    bare = [c for c in columns if c.is_unique and not stem(c.name) and names_a_key(c.name)]
    for link in bare:
        keys = [key for key in bare if key.table != link.table and key.table not in THINGS]
        if link.table in joined or link.table in THINGS or not keys:
            continue
        key = max(keys, key=lambda key: (names_people(key.table), _shares_found([link], key)[0]))
        if _shares_found([link], key)[0] >= 0.8 and len(link.ids) >= len(key.ids) / 4:
            yield link, key


def join_entities(groups: Iterable[Iterable[Column]], order: Sequence[Column]) -> list[Entity]:
    """Merge the groups that share a column. A column in no group is in no entity."""
    homes: dict[Column, set[Column]] = {}
    for group in groups:
        merged = {each for column in group for each in homes.get(column, [column])}
        homes.update(dict.fromkeys(merged, merged))

    def keyness(column: Column) -> tuple[int, ...]:
        owned = _is_named_after_table(column)
        unique = column.is_unique or (
            owned and column.may_hold_ids and len(column.ids) > len(column.cells) / 3
        )
        relation, count = names_a_relation(column.name), len(column.ids)
        return not count, not unique, not owned, relation, -count

    distinct = {id(homes[column]): homes[column] for column in order if column in homes}
    listed = ([column for column in order if column in each] for each in distinct.values())
    return [Entity(sorted(each, key=keyness) if len(each) > 1 else each) for each in listed]


def find_links(columns: Sequence[Column]) -> list[tuple[Column, Column]]:
    """Pairs of columns that hold the same ids, by their names and their values."""
    candidates = list(filter(_is_candidate, columns))
    pairs = list(_best_keys(candidates))
    return [*pairs, *_extensions(candidates, {column for pair in pairs for column in pair})]

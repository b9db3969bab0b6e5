"""The arguments of `crosstab`, checked before any row is read."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from privnb._checks import check_column, check_columns, check_count
from privnb._data._people import check_person
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._attacks._crosstab._equations import MOST_JOINT_CELLS
from privnb.table._crosstab._layout import Columns, ring_of

COUNT, SUM = "count", "sum"
MOST_CELLS = 10_000
_MOST_COLUMNS = 3


def _check_tables(frame: Any, by: Any) -> list[list[Hashable]]:
    def is_table(each: Any) -> bool:
        return isinstance(each, list) or (isinstance(each, tuple) and each not in list(frame))

    several = is_table(by) and any(map(is_table, by))
    tables = [check_columns(frame, each, "by") for each in (by if several else [by])]
    if not all(1 <= len(table) <= _MOST_COLUMNS for table in tables):
        raise InputError(
            "by takes one to three columns, as in by=['region', 'sex']. For more, ask for several "
            "tables at once, as in by=[['region', 'sex'], ['region', 'age']]."
        )
    sets = list(map(set, tables))
    return [table for at, table in enumerate(tables) if sets[at] not in sets[:at]]


@dataclass(frozen=True)
class CrosstabRequest:
    """``groupings`` are the tables as asked for, and ``by`` has all their columns.

    The work is done on ``columns`` and ``tables`` of places among them. Both are sorted: a table
    turned on its side must hide the same cells, or the two would give each other's back.
    """

    groupings: list[list[Hashable]]
    by: list[Hashable]
    columns: list[Hashable]
    tables: tuple[Columns, ...]
    values: Hashable | None
    person: Hashable | None
    threshold: int
    sensitive: list[Hashable] | None

    @classmethod
    def checked(
        cls, frame: Any, by: Any, values: Any, person: Any, threshold: Any, sensitive: Any
    ) -> "CrosstabRequest":
        tables = _check_tables(frame, by)
        names = list(dict.fromkeys(name for table in tables for name in table))
        if taken := [name for name in names if name in (COUNT, SUM, "low", "high")]:
            raise InputError(
                f"The result needs the name {list_names(taken)} for its figures. Rename that "
                f"column, as with df.rename(columns={{{taken[0]!r}: 'group'}})."
            )
        if values is not None:
            values = check_column(frame, values, "values")
            if values in names:
                raise InputError(f"{list_names([values])} cannot be in both by and values.")
            if frame.dtypes[values].kind not in "iufb":
                raise InputError(
                    f"values names {list_names([values])}, which does not hold numbers. Convert it "
                    f"with pd.to_numeric(df[{values!r}]), or leave values out to count people."
                )
        columns = sorted(names, key=ascii)
        places = [tuple(sorted(map(columns.index, table))) for table in tables]
        widest = sorted(p for p in places if not any(set(p) < set(other) for other in places))
        threshold = check_count(threshold, "threshold", least=2)
        person = check_person(frame, person)
        if sensitive is not None:
            sensitive = [n for n in check_columns(frame, sensitive, "sensitive") if n in names]
        return cls(tables, names, columns, tuple(widest), values, person, threshold, sensitive)

    def refuse_person_as_label(self, person: Hashable | None) -> None:
        if person is not None and person in self.by:
            raise InputError(
                f"{list_names([person])} says whose row it is, so each of its labels is one "
                "person. Leave it out of by. If it names groups, give the people's own id as "
                "person=, or pass person=False if each row is a person."
            )

    def refuse_flags(self, *, are_flags: bool) -> None:
        if are_flags:
            raise InputError(
                f"{list_names([self.values])} is yes or no, so its sums would be counts of people, "
                "and small ones would show. Add it to by, and leave values out."
            )

    def refuse_tariff(self, column: int | None) -> None:
        if column is not None:
            raise InputError(
                f"{list_names([self.values])} is fixed by {list_names([self.columns[column]])}, so "
                "its sums would give hidden counts back. Leave values out, and publish the amount "
                "for each label beside the counts."
            )

    def refuse_large_tables(self, sizes: Sequence[int]) -> None:
        cells = sum(math.prod(sizes[column] + 1 for column in table) for table in self.tables)
        ring = ring_of(self.tables)
        if cells > MOST_CELLS:
            labels = ", ".join(f"{sizes[self.columns.index(n)]:,} of {n!r}" for n in self.by)
            raise InputError(
                f"That makes {cells:,} cells with the totals, and crosstab takes {MOST_CELLS:,}. "
                f"The labels are {labels}. Group the column with the most, as with "
                "df.priv.generalize, or leave one out."
            )
        if (joint := math.prod(sizes[column] for column in ring)) > MOST_JOINT_CELLS:
            raise InputError(
                f"These tables join {list_names(self.columns[at] for at in ring)} in a ring, "
                f"so they must be protected through all {joint:,} combinations, and crosstab takes "
                f"{MOST_JOINT_CELLS:,}. Leave out one of the tables, or group a column's labels."
            )

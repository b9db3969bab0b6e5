"""The workbench's "whose row": the person's key, or why the user has to choose one."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd

from privnb._data._keyless import refuse_keyless
from privnb._data._people import check_person, index_levels
from privnb._data._person_key import find_person
from privnb._data._person_name import TwoColumnKeyError
from privnb.errors import InputError

EACH_ROW = "each row is a person"
_UNDECIDED = "privnb: undecided"


class TwoColumnKey(NamedTuple):
    household: Hashable
    member: Hashable

    @property
    def label(self) -> str:
        return f"{self.household} + {self.member}"


def unused_identifier(df: pd.DataFrame, name: str) -> str:
    """Make up a column's name that can be written as a keyword of ``assign``."""
    while name in [*df.columns, *df.index.names]:
        name += "_"
    return name


def _question(key: TwoColumnKey | None, refusal: str) -> str:
    if key is None:
        cause = refusal.split(" Say whom")[0]
        return f"{cause} Set 'whose row' to the one whom you must protect, or to {EACH_ROW!r}."
    return (
        f"It takes both {key.household!r} and {key.member!r} to say whose row it is. Set 'whose "
        f"row' to {key.label!r} to protect each person, or to {key.household!r} to protect each "
        "of those as a whole."
    )


class PersonPicker:
    """``dropdown`` starts at the key that is found; its value is None if each row is a person."""

    def __init__(self, df: pd.DataFrame, person: Hashable | None) -> None:
        self._df = df
        self._joined = unused_identifier(df, "person_id")
        person = check_person(df, person)
        options: list[tuple[str, Hashable]] = []
        try:
            found = find_person(df)
        except InputError as refusal:
            found = _UNDECIDED
            key = TwoColumnKey(*refusal.args) if isinstance(refusal, TwoColumnKeyError) else None
            self._question = _question(key, str(refusal))
            options.append(("choose one", _UNDECIDED))
            if key is not None:
                options.append((key.label, key))
        if found is None and person is None:
            refuse_keyless(df)
        self.has_key = found is not None
        self._found = found
        chosen = found if person is None else None if person is False else person
        levels = [n for n in index_levels(df) if n in (found, chosen, *df.index.names)]
        options += [(EACH_ROW, None), *((str(name), name) for name in (*df.columns, *levels))]
        self.dropdown = widgets.Dropdown(
            options=options, index=[value for _, value in options].index(chosen)
        )

    @property
    def is_decided(self) -> bool:
        return bool(self.dropdown.value != _UNDECIDED)

    @property
    def ignored_key(self) -> str:
        """What repeats as a person's key does, if the user has each row count as a person."""
        if self.dropdown.value is not None or not self.has_key:
            return ""
        return "a column" if self._found == _UNDECIDED else repr(self._found)

    @property
    def columns(self) -> list[Hashable]:
        """The table's columns that make up the key."""
        value = self.dropdown.value
        parts = value if isinstance(value, TwoColumnKey) else [value]
        return [name for name in self._df.columns if name in parts]

    @property
    def key(self) -> Any:
        """The argument ``person=`` for ``table()``."""
        if not self.is_decided:
            raise InputError(self._question)
        if isinstance(self.dropdown.value, TwoColumnKey):
            return self._joined
        return False if self.dropdown.value is None else self.dropdown.value

    def table(self) -> pd.DataFrame:
        """The user's table, with a key of two columns joined into one."""
        if not isinstance(key := self.dropdown.value, TwoColumnKey):
            return self._df
        return self._df.assign(**{self._joined: self._df.groupby(list(key), sort=False).ngroup()})

    def table_code(self, name: str) -> str:
        if not isinstance(key := self.dropdown.value, TwoColumnKey):
            return name
        return f"{name}.assign({self._joined}={name}.groupby({list(key)!r}, sort=False).ngroup())"

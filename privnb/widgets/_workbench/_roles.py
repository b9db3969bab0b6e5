"""The workbench's left side: a role for each column, and the person column."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb import table
from privnb._checks import check_columns
from privnb._data._people import check_person, index_levels
from privnb._data._person_key import find_person
from privnb._data._roles import revealing_among
from privnb._views import caption_html, escaped
from privnb.errors import InputError
from privnb.widgets._panel import View
from privnb.widgets._workbench._parts import sized

_MOST_COLUMNS = 500
_WIDTH = 310
_USUAL_K = 5
_UNDECIDED = "privnb: undecided"
_ROLES = {
    "drop it": "identifier",
    "others know it": "quasi",
    "a secret": "sensitive",
    "release as is": "other",
}


def _starting_role(guess: str, qi_given: bool, revealing: bool) -> str:
    if guess == "identifier" or (qi_given and revealing):
        return "identifier"
    # A column guessed to be sensitive would be released unchanged, so the user must confirm that.
    return "other" if qi_given else "quasi"


def _line(name: Hashable, reason: str, dropdown: widgets.Dropdown) -> widgets.HBox:
    label = View(layout={"flex": "1 1 0", "min_width": "0", "margin": "0"})
    label.show(
        f'<div style="overflow-wrap:anywhere;line-height:1.2"><b>{escaped(str(name))}</b>'
        f'<div style="opacity:.7;font-size:.82em">{escaped(reason)}</div></div>'
    )
    return widgets.HBox([label, dropdown], layout={"flex": "none", "margin": "0 0 3px"})


class RolePicker(widgets.VBox):
    def __init__(self, df: pd.DataFrame, qi: Any, sensitive: Any, person: Hashable | None) -> None:
        if len(df.columns) > _MOST_COLUMNS:
            raise InputError(
                f"The workbench shows up to {_MOST_COLUMNS} columns, not {len(df.columns):,}. "
                "Select those that you mean to share, or call df.priv.anonymize(k)."
            )
        super().__init__(layout={"width": f"{_WIDTH}px"})
        self.df = df
        self._names = list(df.columns)
        guesses = table.roles(df)
        self._guessed = dict(zip(self._names, guesses["role"], strict=True))
        self._revealing = revealing_among(df, self._names, _USUAL_K, None)
        given = dict.fromkeys(check_columns(df, qi, "qi"), "quasi")
        given |= dict.fromkeys(check_columns(df, sensitive, "sensitive"), "sensitive")
        self.dropdowns = {
            name: widgets.Dropdown(
                options=_ROLES,
                value=given.get(
                    name, _starting_role(guess, qi is not None, name in self._revealing)
                ),
                layout={"width": "125px"},
            )
            for name, guess in self._guessed.items()
        }
        reasons = guesses["reason"].str.replace("list it in sensitive=", "choose 'a secret'")
        lines = map(_line, self._names, reasons, self.dropdowns.values())
        self.person = self._person_dropdown(check_person(df, person))
        heading = View()
        heading.show(caption_html("What is each column?"))
        self.children = [
            heading,
            widgets.VBox(list(lines), layout={"max_height": "410px", "overflow": "hidden auto"}),
            sized(self.person, "whose row", _WIDTH - 4),
        ]

    def _person_dropdown(self, person: Hashable | None) -> widgets.Dropdown:
        """Starts at the key that is found. If several could be it, the user must choose."""
        options: list[tuple[str, Hashable]] = []
        try:
            found = find_person(self.df)
            self._has_key = found is not None
        except InputError:
            found, self._has_key = _UNDECIDED, True
            options.append(("choose one", _UNDECIDED))
        chosen = found if person is None else None if person is False else person
        levels = [n for n in index_levels(self.df) if n in (found, chosen, *self.df.index.names)]
        options += [("each row is a person", None)]
        options += [(str(name), name) for name in (*self._names, *levels)]
        return widgets.Dropdown(options=options, index=[v for _, v in options].index(chosen))

    def columns(self, role: str) -> list[Hashable]:
        """The person column has no other role."""
        return [
            name
            for name, dropdown in self.dropdowns.items()
            if dropdown.value == role and name != self.person.value
        ]

    def dropped_by_hand(self) -> list[Hashable]:
        """The identifiers that a release would not drop by itself."""
        return [name for name in self.columns("identifier") if self._guessed[name] != "identifier"]

    def arguments(self) -> dict[str, Any]:
        """The roles as arguments of ``anonymize``."""
        if not self.columns("quasi"):
            raise InputError("Mark at least one column as 'others know it'.")
        lists = {
            "qi": self.columns("quasi"),
            "sensitive": self.columns("sensitive"),
            "keep": [
                name
                for name in self.columns("other")
                if self._guessed[name] == "identifier" or name in self._revealing
            ],
        }
        return {name: columns for name, columns in lists.items() if columns} | self.whose()

    def whose(self) -> dict[str, Any]:
        if self.person.value == _UNDECIDED:
            raise InputError("Several columns could say whose row it is. Set 'whose row'.")
        if self.person.value is None:
            return {"person": False} if self._has_key else {}
        return {"person": self.person.value}

"""The workbench's left side: a role for each column, under the choice of the person."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from privnb import table
from privnb._data._people import person_codes, person_column
from privnb._data._roles import identifiers_among, revealing_among
from privnb._reporting._notices import list_names
from privnb._reporting._views import caption_html, escape_html
from privnb.errors import InputError
from privnb.widgets._controls import with_label
from privnb.widgets._panel import View
from privnb.widgets._workbench._first_roles import given_roles, try_bare_release
from privnb.widgets._workbench._people import PersonPicker

_MOST_COLUMNS = 500
_WIDTH = 290
_USUAL_K = 5
_COLUMNS_IN_SIGHT = 14
_ROLES = {
    "drop it": "identifier",
    "others know it": "quasi",
    "a secret": "sensitive",
    "release as is": "other",
    "survey weight": "weight",
    "household id": "household",
}
_UNCHANGED = ("sensitive", "other")
_FATES = {
    "sensitive": "released unchanged",
    "other": "released unchanged",
    "weight": "averaged in each crowd",
    "household": "released under new numbers",
}
_LOOKS_SENSITIVE = "looks sensitive"
_OVERRULE = "it names nobody"


class _ColumnRole(widgets.VBox):
    """One column: its name, what is thought of it, its role, and a box to overrule the guess."""

    def __init__(self, name: Hashable, role: str) -> None:
        self._name = name
        self._label = View(layout={"flex": "1 1 0", "min_width": "0", "margin": "0"})
        self.role = widgets.Dropdown(options=_ROLES, value=role, layout={"width": "125px"})
        self.overruled = widgets.Checkbox(description=_OVERRULE, indent=False)
        self.overruled.layout.width = "auto"
        children = [widgets.HBox([self._label, self.role]), self.overruled]
        super().__init__(children, layout={"flex": "none", "margin": "0 0 3px"})

    def describe(self, reason: str, is_suspect: bool) -> None:
        fate = _FATES.get(self.role.value, "")
        if fate and not (is_suspect and self.role.value in _UNCHANGED):
            reason = ""
        fate = f"<div><b>{fate}</b></div>" if fate else ""
        name = escape_html(str(self._name))
        self._label.show(
            f'<div style="overflow-wrap:anywhere;line-height:1.2"><b>{name}</b>'
            f'<div style="opacity:.75;font-size:.82em">{escape_html(reason)}{fate}</div></div>'
        )
        asks = is_suspect and self.role.value in ("quasi", "sensitive")
        self.overruled.layout.display = None if asks else "none"


class RolePicker(widgets.VBox):
    """Calls ``changed`` once for each thing that the user does. ``named`` is as for ``explore``."""

    def __init__(self, df: pd.DataFrame, named: Mapping[str, Any]) -> None:
        if len(df.columns) > _MOST_COLUMNS:
            raise InputError(
                f"The workbench shows up to {_MOST_COLUMNS} columns, not {len(df.columns):,}. "
                "Select those that you mean to share, or call df.priv.anonymize(k)."
            )
        super().__init__(layout={"width": f"{_WIDTH}px"})
        self.df = df
        self.changed: Callable[[], None] = lambda: None
        given = given_roles(df, named)
        self.person = PersonPicker(df, named["person"])
        guesses = dict(zip(df.columns, table.roles(df).itertuples(), strict=True))
        self._reasons = {
            name: _LOOKS_SENSITIVE if guess.role == "sensitive" else str(guess.reason)
            for name, guess in guesses.items()
        }
        by_row = {n: self._reasons[n] for n, guess in guesses.items() if guess.role == "identifier"}
        self._identifiers_by_key: dict[Hashable, dict[Hashable, str]] = {None: by_row}

        self.found_weight: Hashable | None = None
        starts = self._first_roles(given, takes_weight=named["weights"] is not False)
        self._lines = {name: _ColumnRole(name, starts[name]) for name in df.columns}
        self.dropdowns = {name: line.role for name, line in self._lines.items()}
        self.overruled = {name: line.overruled for name, line in self._lines.items()}
        self._roles_before_key: dict[Hashable, str] = {}
        self._is_moving_roles = False
        self._drop_key()
        for name in given:
            if given[name] == "household":  # if it is the key too, the user must say which it is
                self.dropdowns[name].value = "household"
        for control in (*self.dropdowns.values(), *self.overruled.values()):
            control.observe(self._on_role, "value")
        self.person.dropdown.observe(self._on_person, "value")

        heading = View()
        more = f" Scroll for all {len(df.columns)}." if len(df.columns) > _COLUMNS_IN_SIGHT else ""
        heading.show(caption_html(f"What is each column?{more}"))
        scrolling = {"max_height": "435px", "overflow": "hidden auto"} if more else {}
        lines = widgets.VBox(list(self._lines.values()), layout=scrolling)
        self.roles_box = widgets.VBox([heading, lines])
        self.children = [with_label(self.person.dropdown, "whose row", _WIDTH - 4), self.roles_box]

    def _first_roles(
        self, given: dict[Hashable, str], *, takes_weight: bool
    ) -> dict[Hashable, str]:
        df, people, has_qi = self.df, self.people(), "quasi" in given.values()
        count = len(df) if people is None else int(people.max(initial=0)) + 1
        key = self.person.key if self.person.is_decided else False
        bare = try_bare_release(df, given, min(_USUAL_K, count), key)
        self.found_weight = bare.weights
        dropped = {*self._suspects(), *bare.dropped}
        if has_qi:
            dropped |= {*revealing_among(df, df.columns, _USUAL_K, people)}
        for name in {*bare.dropped} - {*self._suspects()}:
            self._reasons[name] = "could show a person, area or household"
        # A column guessed to be sensitive would be released unchanged, so the user must say so.
        roles = dict.fromkeys(df.columns, "quasi") | dict.fromkeys(bare.unchanged, "other")
        roles |= dict.fromkeys(dropped, "identifier")
        if bare.weights is not None:
            roles[bare.weights] = "weight" if takes_weight else "quasi"
        return roles | given

    def _on_role(self, _: Any) -> None:
        if not self._is_moving_roles:
            self.changed()

    def _on_person(self, _: Any) -> None:
        self._drop_key()
        self.changed()

    def _drop_key(self) -> None:
        """Mark the key to be dropped. A column that stops being the key gets its role back."""
        self._is_moving_roles = True
        for name, role in self._roles_before_key.items():
            if self.dropdowns[name].value == "identifier":
                self.dropdowns[name].value = role
        self._roles_before_key = {name: self.dropdowns[name].value for name in self.person.columns}
        for name in self.person.columns:
            self.dropdowns[name].value = "identifier"
        self._is_moving_roles = False

    def people(self) -> np.ndarray | None:
        """Each row's person, or None if each row is one."""
        if not self.person.is_decided or self.person.key is False:
            return None
        return person_codes(person_column(self.person.table(), self.person.key))

    def _identifiers(self) -> dict[Hashable, str]:
        """Those that a release drops by itself, which depends on who is counted as one person."""
        key = self.person.dropdown.value
        if key not in self._identifiers_by_key:
            self._identifiers_by_key[key] = identifiers_among(
                self.df, self.df.columns, self.people()
            )
        return self._identifiers_by_key[key]

    def _suspects(self) -> dict[Hashable, str]:
        return self._identifiers_by_key[None] | self._identifiers()

    def describe(self) -> None:
        suspects, keys = self._suspects(), self.person.columns
        for name, line in self._lines.items():
            if name in keys:
                line.describe("says whose row it is", is_suspect=False)
            else:
                line.describe(suspects.get(name, self._reasons[name]), name in suspects)

    def columns(self, *roles: str) -> list[Hashable]:
        return [name for name, dropdown in self.dropdowns.items() if dropdown.value in roles]

    def secrets_beyond_guess(self, names: list[Hashable]) -> list[Hashable]:
        """The secrets among ``names``, or none if a call would guess them all by itself."""
        guessed = [name for name in names if self._reasons[name] == _LOOKS_SENSITIVE]
        marked = [name for name in self.columns("sensitive") if name in {*names} - {*guessed}]
        return marked and [*guessed, *marked]

    def released_suspects(self) -> list[Hashable]:
        """The columns that look like identifiers, and are released unchanged."""
        return [name for name in self.columns(*_UNCHANGED) if name in self._suspects()]

    def dropped_by_hand(self) -> list[Hashable]:
        """The columns to drop that a release would not drop by itself."""
        automatic = [*self._identifiers(), *([] if self.person.key is False else [self.person.key])]
        return [name for name in self.columns("identifier") if name not in automatic]

    def _refuse_identifiers(self) -> None:
        """Refuse an identifier as a secret or as known, since neither role hides a name."""
        # Half of a key of two columns may be the household.
        allowed = ("identifier", "household")[: len(self.person.columns)]
        if keys := [n for n in self.person.columns if self.dropdowns[n].value not in allowed]:
            raise InputError(
                f"{list_names(keys[:1])} says whose row it is, so it cannot be released. Choose "
                "'drop it' for it, or change 'whose row'."
            )
        suspects = self._suspects()
        for role, cause in (
            ("sensitive", "a secret is released unchanged"),
            ("quasi", "'others know it' still shows any value that k people share"),
        ):
            for name in self.columns(role):
                if name in suspects and not self.overruled[name].value:
                    raise InputError(
                        f"{list_names([name])} may identify people ({suspects[name]}), and "
                        f"{cause}. Choose 'drop it', or tick {_OVERRULE!r} if that guess is wrong."
                    )

    def refuse_as_labels(self, names: list[Hashable]) -> None:
        """Refuse to tabulate an identifier, since a table prints its values."""
        suspects = self._suspects()
        for name in names:
            if name == self.person.dropdown.value:
                raise InputError(
                    f"{list_names([name])} says whose row it is. Choose another column, or change "
                    "'whose row'."
                )
            if name in suspects and not self.overruled[name].value:
                raise InputError(
                    f"{list_names([name])} may identify people ({suspects[name]}). Choose another "
                    "column. If that guess is wrong, set it to 'others know it' under 'Release "
                    f"rows', and tick {_OVERRULE!r}."
                )

    def _survey_arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {} if self.found_weight is None else {"weights": False}
        for label, argument in (("survey weight", "weights"), ("household id", "household")):
            if len(names := self.columns(_ROLES[label])) > 1:
                raise InputError(
                    f"A release has one {label}, but {list_names(names)} are set to that. Choose "
                    "'drop it' for all but one."
                )
            if names:
                arguments[argument] = names[0]
        return arguments

    def arguments(self) -> dict[str, Any]:
        """The roles as arguments of ``anonymize``."""
        key = self.person.key
        self._refuse_identifiers()
        if not self.columns("quasi"):
            raise InputError("Mark at least one column as 'others know it'.")
        lists = {
            "qi": self.columns("quasi"),
            "sensitive": self.columns("sensitive"),
            "keep": list(dict.fromkeys([*self.columns("other"), *self.released_suspects()])),
        }
        arguments: dict[str, Any] = {name: columns for name, columns in lists.items() if columns}
        arguments |= self._survey_arguments()
        # With fewer columns, the search for a key could end differently.
        if key is not False or self.person.has_key or self.dropped_by_hand():
            arguments["person"] = key
        return arguments

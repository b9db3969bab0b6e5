"""The workbench's tab for tables of counts and sums, with their small cells hidden."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as widgets

from privnb import table
from privnb._io._saving import as_path
from privnb._reporting._notices import count_of, inflect, list_names, warn
from privnb._reporting._views import escape_html, headline_html
from privnb.errors import InputError
from privnb.widgets._controls import path_field, row
from privnb.widgets._panel import View
from privnb.widgets._variable import CallerName
from privnb.widgets._workbench._parts import Tab
from privnb.widgets._workbench._record import FolderRecord
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._tables._form import TablesForm

_REMEMBERED = 8
_WITHDRAW = "nobody will get the tables that I saved before"
_START = "Choose a column under 'count people by'."


class AttackedTables(NamedTuple):
    call: str
    crosstab: table.Crosstab
    attack: table.CrosstabAttack

    @property
    def description(self) -> str:
        return f"{count_of(len(self.crosstab.groupings), 'protected table')}, and the attack"

    def results(self) -> list[Any]:
        return [self.crosstab, self.attack]


def _headline(made: AttackedTables) -> str:
    crosstab = made.crosstab
    said = crosstab._summary().headline
    if not (count := len(crosstab.homogeneous)):
        return headline_html(said, exposed=bool(made.attack.recovered))
    told = list_names(crosstab.homogeneous.iloc[:, -1].unique())
    lines = f"{count_of(count, 'row or column', 'rows or columns')} {inflect(count, 'is', 'are')}"
    return headline_html(
        f"{said} But {lines} all in one cell, which tells the {told} of everyone there.",
        exposed=True,
    )


class TablesTab(Tab):
    """Tables made apart can give each other's cells back, so there is one set, saved as a whole."""

    def __init__(self, picker: RolePicker, name: CallerName, headline: View) -> None:
        super().__init__()
        self._picker, self._name, self._headline = picker, name, headline
        self.form = TablesForm(picker)
        self.controls = self.form.controls
        self.crosstab: table.Crosstab | None = None
        self._cached_tables = functools.lru_cache(_REMEMBERED)(self._make_tables)
        self._record = FolderRecord(".privnb-tables.json", picker.df)
        self._last_saved: AttackedTables | None = None
        self._known_files: list[str] = []  # the record's, when these tables were last saved
        self.stale += [headline]
        self._path = path_field("tables.xlsx", "Tables to", 220)
        self._withdraw = widgets.Checkbox(description=_WITHDRAW, indent=False)
        self._withdraw.layout = widgets.Layout(width="auto", display="none")
        self.fields = {"tables path": self._path, "withdraw": self._withdraw}
        self.children = [
            self.form,
            row(
                self._button("add table", "Add another table", self._add_table),
                self._button("remove table", "Remove the last table", self._remove_table),
            ),
            self.output,
            self._withdraw,
            row(self._path, self._button("save tables", "Save tables", self._save, "primary")),
        ]

    def code(self) -> str:
        return f"tables = {self.form.code(str(self._name))}" if self.form.tables() else ""

    def _make_tables(self, call: str) -> AttackedTables:
        crosstab = self.form.protect()
        return AttackedTables(call, crosstab, table.crosstab_attack(crosstab))

    def _on_screen(self) -> AttackedTables:
        if not self.form.tables():
            raise InputError(_START)
        return self._cached_tables(self.form.code("df"))

    def _earlier_files(self, made: AttackedTables) -> list[str]:
        """The files that other tables of these people were saved to, also before a restart."""
        files = list(dict.fromkeys([*self._known_files, *self._record.own()]))
        is_same = self._last_saved is not None and self._last_saved.call == made.call
        return [name for name in files if not (is_same and name in self._known_files)]

    def update(self) -> str:
        self.crosstab, self._withdraw.value = None, False
        self.form.offer_bands()
        if not (count := len(self.form.tables())):
            self._headline.show(headline_html("Publish counts and sums, with small cells hidden."))
            self.output.show("")
            return _START
        made = self._on_screen()
        self.crosstab = made.crosstab
        self._headline.show(_headline(made))
        attack = escape_html(f"The attack: {made.attack._summary().headline}")
        self.output.show(f"{made.crosstab._tables_html(scroll=True)}<p><b>{attack}</b></p>")
        self._withdraw.layout.display = None if self._earlier_files(made) else "none"
        warn(*made.crosstab.notices)
        said = (
            f"These {count} tables are protected together."
            if count > 1
            else "For more tables of these people, press 'Add another table' before you save."
        )
        return said + " Figures are of the sample, unweighted." * bool(
            self._picker.columns("weight")
        )

    def _add_table(self) -> str:
        self._on_screen()
        self.form.keep(self.form.tables())
        self.update()
        return "Choose the next table's columns. All the tables are protected together."

    def _remove_table(self) -> str:
        self.form.keep(self.form.tables()[:-1])
        return self.update()

    def _refuse_second_set(self, made: AttackedTables) -> None:
        if (earlier := self._earlier_files(made)) and not self._withdraw.value:
            self._withdraw.layout.display = None
            raise InputError(
                f"Tables of these people were saved before, to {list_names(earlier)}. Two sets can "
                "give each other's hidden cells back, so only one may go out. If nobody has had "
                f"the earlier set, or it is of other people, tick {_WITHDRAW!r}. Otherwise, use "
                "'Publish statistics'."
            )

    def _remember(self, path: Path) -> None:
        try:
            self._record.add(str(path))
        except InputError:
            warn("This folder cannot be written to, so a later workbench will not know of these.")
        self._known_files = list(dict.fromkeys([*self._record.own(), str(path)]))

    def _save(self) -> str:
        made, path = self._on_screen(), as_path(self._path.value.strip())
        if path.suffix.lower() not in (".xlsx", ".csv", ".html"):
            raise InputError("Type a file name that ends in .xlsx, .csv or .html.")
        self._refuse_second_set(made)
        self.files.save(path, made, made.crosstab.save)
        self._last_saved = made
        self._remember(path)
        # No file of the earlier set is left lying about.
        outdated = [old for old, held in self.files.intact().items() if held.call != made.call]
        for old in outdated:
            old.unlink()
            self.files.save(old, made, made.crosstab.save)
        self.form.keep(self.form.tables())
        self.update()
        names = list_names([str(path), *(old.name for old in outdated)])
        return (
            f"Saved {count_of(len(made.crosstab.groupings), 'table')} to {names}. Add any others "
            "before this goes to anyone. Released rows can give hidden cells back too."
        )

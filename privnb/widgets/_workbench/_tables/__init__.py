"""The workbench's tab for tables of counts and sums, with their small cells hidden."""

import functools
from typing import Any, NamedTuple, cast

from privnb import table
from privnb._io._saving import as_path
from privnb._reporting._notices import count_of, inflect, list_names, warn
from privnb._reporting._views import escape_html, headline_html
from privnb.errors import InputError
from privnb.widgets._controls import path_field, row
from privnb.widgets._panel import View
from privnb.widgets._variable import CallerName
from privnb.widgets._workbench._outgoing import Footprint, Outgoing
from privnb.widgets._workbench._parts import Tab
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._tables._form import TablesForm

_REMEMBERED = 8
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

    def __init__(
        self, picker: RolePicker, name: CallerName, headline: View, outgoing: Outgoing
    ) -> None:
        super().__init__()
        self._picker, self._name, self._headline = picker, name, headline
        self.form = TablesForm(picker)
        self.controls = self.form.controls
        self.crosstab: table.Crosstab | None = None
        self._cached_tables = functools.lru_cache(_REMEMBERED)(self._make_tables)
        self._outgoing = outgoing
        outgoing.files.append(self.files)
        self.stale += [headline]
        self._path = path_field("tables.xlsx", "Tables to", 220)
        self.fields = {"tables path": self._path}
        self.children = [
            self.form,
            row(
                self._button("add table", "Add another table", self._add_table),
                self._button("remove table", "Remove the last table", self._remove_table),
            ),
            self.output,
            outgoing.withdraw,
            row(self._path, self._button("save tables", "Save tables", self._save, "primary")),
        ]

    def code(self) -> str:
        return f"tables = {self.form.code(str(self._name))}" if self.form.tables() else ""

    def _make_tables(self, call: str) -> AttackedTables:
        for saved in self._outgoing.saved():
            if saved.call == call:
                return cast(AttackedTables, saved)
        crosstab = self.form.protect()
        return AttackedTables(call, crosstab, table.crosstab_attack(crosstab))

    def _on_screen(self) -> AttackedTables:
        if not self.form.tables():
            raise InputError(_START)
        return self._cached_tables(self.form.code("df"))

    def update(self) -> str:
        self.crosstab = None
        self.form.offer_boxes()
        if not (count := len(self.form.tables())):
            self._headline.show(headline_html("Publish counts and sums, with small cells hidden."))
            self.output.show("")
            return _START
        made = self._on_screen()
        self.crosstab = made.crosstab
        self._headline.show(_headline(made))
        attack = escape_html(f"The attack: {made.attack._summary().headline}")
        self.output.show(f"{made.crosstab._tables_html(scroll=True)}<p><b>{attack}</b></p>")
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
        self._outgoing.reset()
        self.form.keep(self.form.tables()[:-1])
        return self.update()

    def _save(self) -> str:
        made, path = self._on_screen(), as_path(self._path.value.strip())
        if path.suffix.lower() not in (".xlsx", ".csv", ".html"):
            raise InputError("Type a file name that ends in .xlsx, .csv or .html.")
        self.files.refuse_foreign(path)
        footprint = Footprint.of_tables(
            self.form.columns_by_table(), hides_cells=made.crosstab.hidden > 0
        )
        write = functools.partial(self.files.save, path, made, made.crosstab.save)
        withdrawn = self._outgoing.save(path, made, footprint, write)
        self.form.keep(self.form.tables())
        self.update()
        return (
            f"Saved {count_of(len(made.crosstab.groupings), 'table')} to {path}.{withdrawn} "
            "Add any others before this goes to anyone."
        )

"""``df.priv.explore()``: one screen from a raw table to a saved release."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb._checks import check_count, check_frame
from privnb._reporting._release import unwrap_with_person
from privnb._reporting._views import escape_html, list_html
from privnb.dp import Budget
from privnb.errors import InputError, PrivnbError
from privnb.table import Crosstab, Release
from privnb.widgets._controls import row
from privnb.widgets._panel import Action, Panel, View
from privnb.widgets._variable import CallerName
from privnb.widgets._workbench._outgoing import Outgoing
from privnb.widgets._workbench._parts import Tab
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._rows import RowsTab
from privnb.widgets._workbench._signing import SigningTab
from privnb.widgets._workbench._statistics import StatisticsTab
from privnb.widgets._workbench._tables import TablesTab
from privnb.widgets._workbench._wording import in_screen_words

# The workbench is as tall as a laptop's screen, so its status stays in view as it scrolls by.
# That needs every box between the status and the notebook not to clip.
_STICKY_STATUS = """<style>
.jp-Cell:not(.jp-mod-outputsScrolled) :has(.privnb-status) { overflow: visible; min-width: 0 }
.privnb-status {
    position: sticky; top: 0; z-index: 3; background: var(--jp-layout-color1);
    border-bottom: 1px solid var(--jp-border-color2);
}
</style>"""


class Workbench(Panel):
    """The box that ``df.priv.explore()`` returns.

    ``roles`` maps each column to its dropdown, and ``overruled`` to its "it names nobody".
    ``predictors`` maps a column to its box in the analysis, and ``bands`` to its width in tables.
    ``real_totals`` maps one with a category called "Total" to the box that lets it be counted.
    ``controls`` and ``buttons`` hold the others by name. ``release`` and ``tables`` are those on
    screen, and ``answers`` the statistics that workbenches have bought from the budget.
    """

    def __init__(self, picker: RolePicker, name: CallerName, k: int, budget: Budget | None) -> None:
        super().__init__("The privnb workbench")
        self.headline, self.notes = View(), View()
        self._picker = picker
        self._outgoing = Outgoing(picker.df)
        self._rows = RowsTab(picker, name, self.headline, self._outgoing, k)
        self._statistics = StatisticsTab(picker, name, self.headline, budget)
        self._tables = TablesTab(picker, name, self.headline, self._outgoing)
        sharing = [self._rows, self._statistics, self._tables]
        self._signing = SigningTab(sharing, self.headline, self._press)
        self._tabs: list[Tab] = [*sharing, self._signing]
        titles = ["Release rows", "Publish statistics", "Publish tables", "Sign off"]
        self._switch = widgets.Tab(self._tabs, titles=titles)
        self._switch.layout = widgets.Layout(flex="1 1 520px", min_width="0")
        self.roles, self.overruled = picker.dropdowns, picker.overruled
        self.predictors, self.bands = self._rows.analysis.predictors, self._tables.form.bands
        self.real_totals = self._tables.form.real_totals
        self.buttons = {"save dossier": self._signing.panel.button}
        for tab in self._tabs:
            self.controls |= tab.controls
            self.buttons |= {name: self._wire(*button) for name, button in tab.buttons.items()}
        for control in self.controls.values():
            control.observe(self._refresh, "value")
        self._switch.observe(self._refresh, "selected_index")
        picker.changed = self._refresh
        self.controls |= {"person": picker.person.dropdown, "tab": self._switch}
        self.controls["withdraw"] = self._outgoing.withdraw
        for tab in self._tabs:
            self.controls |= tab.fields
        self.status.add_class("privnb-status")
        self.status.layout.margin = "0 0 6px"
        self.status.layout.min_height = "48px"  # so that a message moves no button
        style = widgets.HTML(_STICKY_STATUS, layout={"display": "none"})
        body = row(picker, self._switch)
        self.children = [style, self.headline, self.status, body, self.notes, self._code_view]
        self._is_refreshing = False
        self._refresh()

    @property
    def release(self) -> Release | None:
        return self._rows.candidate.release if self._rows.candidate else None

    @property
    def tables(self) -> Crosstab | None:
        return self._tables.crosstab

    @property
    def answers(self) -> pd.DataFrame:
        return self._statistics.answers

    @property
    def _tab(self) -> Tab:
        return self._tabs[self._switch.selected_index or 0]

    def _press(self, action: Action) -> None:
        self._is_refreshing = True
        try:
            self._run_callback(action)
            with suppress(PrivnbError):  # the status says why
                self._show_code(self._write_code())
        finally:
            self._is_refreshing = False

    def _wire(self, button: widgets.Button, action: Action) -> widgets.Button:
        button.on_click(lambda _: self._press(lambda: self._signing.outdated_by(action)))
        return button

    def _reword(self, message: str) -> str:
        return super()._reword(in_screen_words(message))

    def _show_outcome(self, said: str, notices: Sequence[str]) -> None:
        self.status.show(escape_html(said))
        if notices:
            self.notes.show(list_html("Notes", notices))

    def _write_code(self) -> str:
        return self._tab.code()

    def _update(self) -> str:
        self._show_code("")
        self.notes.show("")
        self._picker.describe()
        self._picker.roles_box.layout.display = None if self._tab is self._rows else "none"
        said = self._tab.update()
        self._show_code(self._write_code())
        return said

    def _refresh(self, _: Any = None) -> None:
        if self._is_refreshing:  # a tab has filled in one of its own controls
            return
        self._is_refreshing = True
        self._outgoing.reset()
        self._rows.candidate = None  # so that a release made under other settings cannot be saved
        try:
            self._run_callback(self._update, stale=self._tab.stale)
        finally:
            self._is_refreshing = False


def explore(
    df: pd.DataFrame | Release,
    qi: Any = None,
    *,
    sensitive: Any = None,
    person: Hashable | None = None,
    weights: Hashable | None = None,
    household: Hashable | None = None,
    k: int = 5,
    budget: Budget | None = None,
) -> Workbench:
    """Open the workbench: correct the roles, choose a defence, attack it, and save the release.

    No row is shown until you ask, and then only released rows.

    Parameters
    ----------
    df, qi, sensitive, person, weights, household, k
        The table, and where the controls start; as for ``anonymize``.
    budget
        What statistics are charged to; by default a ledger file named on the screen. Only a
        button spends, never a slider.

    Returns
    -------
    Workbench
        A widget. Its ``release`` is the one on screen, and ``code`` reproduces it.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [30, 32, 50, 58], "job": ["cook", "cook", "nurse", "vet"]})
    >>> bench = staff.priv.explore(k=2)
    >>> bench.controls["k"].value = 4
    >>> bench.release.after.k, bench.code
    (4, "release = staff.priv.anonymize(4, qi=['age', 'job'])")
    """
    frame = unwrap_with_person(df, person)
    check_frame(frame)
    if not isinstance(budget, Budget | None):
        raise InputError(
            f"budget must be a privnb.Budget, not a {type(budget).__name__}. "
            "Make one with privnb.Budget(1.0), and pass the same one to every call."
        )
    # A copy, or an edit in a later cell would reach only some positions of a slider.
    named = {"qi": qi, "sensitive": sensitive, "person": person}
    picker = RolePicker(frame.copy(), named | {"weights": weights, "household": household})
    name = CallerName(frame, "your_table", lambda: frame.equals(picker.df))
    return Workbench(picker, name, check_count(k, "k"), budget)

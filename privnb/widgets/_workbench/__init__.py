"""``df.priv.explore()``: one screen from a raw table to a saved release."""

from collections.abc import Callable, Hashable
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb._checks import check_count, check_frame
from privnb._views import headline_html
from privnb.dp import Budget
from privnb.dp._budget import check_budget
from privnb.table import Release
from privnb.widgets._panel import Panel, View
from privnb.widgets._workbench._parts import Tab, row
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._rows import RowsTab
from privnb.widgets._workbench._statistics import StatisticsTab


class Workbench(Panel):
    """The box that ``df.priv.explore()`` returns.

    ``roles`` maps each column to its dropdown. ``controls`` and ``buttons`` hold the others by
    name. ``release`` is the release on screen, and ``answers`` the statistics paid for so far.
    """

    def __init__(self, picker: RolePicker, k: int, budget: Budget | None) -> None:
        super().__init__("The privnb workbench")
        self._rows = RowsTab(picker, k)
        self._statistics = StatisticsTab(picker, budget)
        self._tabs: list[Tab] = [self._rows, self._statistics]
        self._switch = widgets.Tab(self._tabs, titles=["Release rows", "Publish statistics"])
        self._switch.layout = widgets.Layout(flex="1 1 520px", min_width="0")
        self.headline = View()
        self.roles = picker.dropdowns
        self.controls = {"person": picker.person, "tab": self._switch}
        self.buttons: dict[str, widgets.Button] = {}
        for tab in self._tabs:
            self.controls |= tab.controls
            self.buttons |= {name: self._wired(*button) for name, button in tab.buttons.items()}
        for control in (*self.roles.values(), *self.controls.values()):
            control.observe(self._refresh, "selected_index" if control is self._switch else "value")
        self.controls |= self._rows.fields | self._statistics.fields
        self.children = [self.headline, row(picker, self._switch), self.status, self._code_view]
        self._refresh()

    @property
    def release(self) -> Release | None:
        return self._rows.release

    @property
    def answers(self) -> pd.DataFrame:
        return self._statistics.answers

    @property
    def _tab(self) -> Tab:
        return self._tabs[self._switch.selected_index or 0]

    def _wired(self, button: widgets.Button, action: Callable[[], str | None]) -> widgets.Button:
        def act() -> str | None:
            said = action()
            self._show_headline()
            return said

        button.on_click(lambda _: self._attempt(act))
        return button

    def _show_headline(self) -> None:
        self.headline.show(headline_html(*self._tab.headline()))

    def _write_code(self) -> str:
        return self._tab.code()

    def _update(self) -> None:
        self._show_code("")
        self._show_code(self._tab.code())
        self._tab.update()
        self._show_headline()

    def _refresh(self, _: Any = None) -> None:
        self._rows.release = None  # so that a release made under other settings cannot be saved
        self._attempt(self._update, stale=[self.headline, self._tab.output])


def explore(
    df: pd.DataFrame,
    qi: Any = None,
    *,
    sensitive: Any = None,
    person: Hashable | None = None,
    k: int = 5,
    budget: Budget | None = None,
) -> Workbench:
    """Open the workbench: correct the roles, choose a defence, attack it, and save the release.

    The arguments only set where the controls start. Statistics are charged to ``budget``, or else
    to a ledger file named on the screen, and only by a button: no slider spends. No row is shown
    until you ask, and then only released rows.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [30, 32, 50, 58], "job": ["cook", "cook", "nurse", "vet"]})
    >>> bench = staff.priv.explore(k=2)
    >>> bench.controls["k"].value = 4
    >>> bench.release.after.k, bench.code
    (4, "release = df.priv.anonymize(4, qi=['age', 'job'])")
    """
    check_frame(df)
    check_budget(budget)
    # A copy, or an edit in a later cell would reach only some positions of a slider.
    return Workbench(RolePicker(df.copy(), qi, sensitive, person), check_count(k, "k"), budget)

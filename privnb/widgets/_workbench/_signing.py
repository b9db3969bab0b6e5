"""The workbench's last tab: the dossier of what the other tabs have saved."""

from collections.abc import Callable, Sequence
from typing import Any

from privnb._reporting._notices import list_names
from privnb._reporting._views import headline_html, list_html
from privnb.errors import InputError
from privnb.widgets._dossier_panel import DossierPanel
from privnb.widgets._panel import Action, View
from privnb.widgets._workbench._parts import Tab

_NOTHING = "Nothing is saved yet. Save rows or tables, or pay for a statistic, on another tab."


class SigningTab(Tab):
    def __init__(self, tabs: Sequence[Tab], headline: View, run: Callable[[Action], None]) -> None:
        super().__init__()
        self._tabs, self._headline = tabs, headline
        self.panel = DossierPanel(self._results, run)
        self.fields = self.panel.fields
        self.children = [self.output, self.panel]

    def code(self) -> str:
        return ""  # a call would make new rows, which are not those that were saved

    def update(self) -> str:
        self._headline.show(headline_html("One page for whoever approves what you share."))
        lines = [line for tab in self._tabs for line in tab.saved_lines()]
        self.output.show(list_html("The dossier will describe", lines))
        said = "It is of the files as you saved them, whatever the controls say now."
        if changed := [path.name for tab in self._tabs for path in tab.files.altered()]:
            left_out = f" Moved or edited since, and so left out: {list_names(changed)}."
            return (said if lines else _NOTHING) + left_out
        return said if lines else _NOTHING

    def outdated_by(self, action: Action) -> str:
        """Run a button's action. If it changes what is saved, say that a dossier is out of date."""
        if not (names := self.panel.saved_names()):
            return action() or ""
        before = self._state()
        said = action() or ""
        again = f" {list_names(names)} does not cover this: save it again, under 'Sign off'."
        return said + again * (self._state() != before)

    def _state(self) -> list[Any]:
        return [(tab.saved_lines(), [*map(id, tab.files.intact().values())]) for tab in self._tabs]

    def _results(self) -> list[Any]:
        shown = self.output.value
        said = self.update()
        if not (results := [each for tab in self._tabs for each in tab.saved_results()]):
            raise InputError(said)
        if self.output.value != shown:
            raise InputError(f"The list of files has changed. Check it, and press again. {said}")
        return results

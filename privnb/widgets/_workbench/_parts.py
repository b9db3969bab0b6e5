"""What the workbench's tabs have in common."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as widgets
import traitlets

from privnb.errors import InputError
from privnb.widgets._files import SavedFiles
from privnb.widgets._panel import Action, View


def column_choices(first: str, names: Iterable[Hashable]) -> widgets.Dropdown:
    return widgets.Dropdown(options=[(first, None), *((str(name), name) for name in names)])


class NumberField(widgets.Text):
    """A box for a number that may be left empty, which ipywidgets' own would read as 0."""

    value = traitlets.CUnicode().tag(sync=True)

    def number(self) -> float | None:
        if not self.value.strip():
            return None
        try:
            number = float(self.value)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(
                f"{self.description!r} must be a number such as 2500 or 0.5, with no commas."
            )
        return int(number) if number.is_integer() else number


class Tab(widgets.VBox):
    """One way to share the table. The workbench calls ``update`` whenever a control changes."""

    def __init__(self) -> None:
        super().__init__()
        self.controls: dict[str, widgets.Widget] = {}
        self.fields: dict[str, widgets.Widget] = {}  # read by buttons only
        self.buttons: dict[str, tuple[widgets.Button, Action]] = {}
        self.output = View()
        self.stale = [self.output]  # what a change of settings outdates
        self.files = SavedFiles()

    def code(self) -> str:
        raise NotImplementedError

    def update(self) -> str:
        """Follow the controls. Gives the line for the workbench's status."""
        raise NotImplementedError

    def saved_lines(self) -> list[str]:
        """Say what ``saved_results`` is of."""
        return [f"{path.name}: {held.description}" for path, held in self.files.intact().items()]

    def saved_results(self) -> list[Any]:
        """What a dossier takes to describe the files that this tab has saved."""
        distinct = {id(held): held for held in self.files.intact().values()}
        return [result for held in distinct.values() for result in held.results()]

    def _button(self, name: str, label: str, action: Action, style: str = "") -> widgets.Button:
        button = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        self.buttons[name] = (button, action)
        return button

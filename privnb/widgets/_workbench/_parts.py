"""What the workbench's tabs have in common."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from privnb._saving import as_path
from privnb.errors import InputError
from privnb.widgets._controls import tidy
from privnb.widgets._panel import View

Action = Callable[[], str | None]


def row(*children: widgets.Widget) -> widgets.Box:
    return widgets.Box(children, layout=widgets.Layout(flex_flow="row wrap", grid_gap="0 10px"))


def sized(control: widgets.Widget, label: str, pixels: int) -> widgets.Widget:
    control.layout.width = f"{pixels}px"
    return tidy(control, label)


def written(options: Mapping[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items())


class Tab(widgets.VBox):
    """One way to share the table. The workbench calls ``update`` whenever a control changes."""

    def __init__(self) -> None:
        super().__init__()
        self.controls: dict[str, widgets.Widget] = {}
        self.fields: dict[str, widgets.Text] = {}  # read by buttons only
        self.buttons: dict[str, tuple[widgets.Button, Action]] = {}
        self.output = View()
        self._saved: set[Path] = set()

    def headline(self) -> tuple[str, bool | None]:
        """One sentence, and whether people are exposed."""
        raise NotImplementedError

    def code(self) -> str:
        raise NotImplementedError

    def update(self) -> None:
        raise NotImplementedError

    def _button(self, name: str, label: str, action: Action, style: str = "") -> widgets.Button:
        button = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        self.buttons[name] = (button, action)
        return button

    def _save(self, name: str | Path, write: Callable[[Path], None]) -> Path:
        """Never over a file that came from elsewhere: it may be the raw data."""
        path = as_path(name)
        if path.exists() and path.resolve() not in self._saved:
            raise InputError(f"{str(name)!r} exists already and was left alone. Type a new name.")
        write(path)
        self._saved.add(path.resolve())
        return path

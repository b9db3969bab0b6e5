"""What every explorer shares: a status line, one route for errors, and the code behind the view."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb._notices import collected_notices
from privnb._views import code_html, headline_html, list_html, side_by_side, table_html, text_html
from privnb.errors import PrivnbError

# JupyterLab gives widget text a line height meant for buttons, and a fixed colour.
_TEXT = "line-height:1.45;color:var(--jp-content-font-color1,inherit)"


def as_widget_html(shown: Any) -> str:
    """Render text, a DataFrame, a report or a chart; a list of those goes side by side."""
    if isinstance(shown, str):
        return f'<div style="flex-basis:100%">{headline_html(shown)}</div>'
    if isinstance(shown, pd.Series | pd.DataFrame):
        table = pd.DataFrame(shown)
        labelled = any(table.index.names) or table.index.dtype.kind != "i"
        if labelled:
            table = table.rename_axis([name or "" for name in table.index.names])
        return table_html(table.reset_index(drop=not labelled, allow_duplicates=True))
    if isinstance(shown, list | tuple):
        return side_by_side(as_widget_html(part) for part in shown)
    return str(shown._repr_html_())


class View(widgets.HTML):
    """A part of the screen that shows a result, and fades when the result is out of date."""

    _body = ""

    def show(self, body: str) -> None:
        self._body = body
        self.value = f'<div style="{_TEXT}">{body}</div>' if body else ""

    def fade(self) -> None:
        self.value = f'<div style="{_TEXT};opacity:.3">{self._body}</div>'


class Panel(widgets.VBox):
    """A box whose callbacks report to its ``status`` line, since Jupyter would hide their errors.

    ``code`` is the line of Python that reproduces what is on screen.
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._code_view = View()
        self.status = View()
        self.code = ""

    def __repr__(self) -> str:
        # The default lists every child's value, and notebooks save it.
        return f"{self._title}: run this cell in JupyterLab to use its controls."

    def _show_code(self, code: str) -> None:
        self.code = code
        self._code_view.show(
            f'<div style="user-select:all">{code_html(code)}</div>' if code else ""
        )

    def _attempt(self, action: Callable[[], str | None], stale: Sequence[View] = ()) -> bool:
        """Run a callback. Show what it says and warns of, or its error over faded results."""
        self.status.show("Working…")
        try:
            with collected_notices() as notices:
                said = action()
        except (Exception, KeyboardInterrupt) as error:
            for view in stale:
                view.fade()
            self.status.show(headline_html(_explained(error), exposed=True))
            return False
        self.status.show(text_html(said or "") + list_html("Notes", notices))
        return True


def _explained(error: BaseException) -> str:
    if isinstance(error, PrivnbError):
        return f"Error: {error}"
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted. Move a control to try again."
    # Another library's message may quote a cell of the data.
    return f"Error: {type(error).__name__}. Run the same call in a cell to see the details."


def tidy(control: widgets.Widget, name: str) -> widgets.Widget:
    """Give a control a label that is not cut short, and let it fire only when released."""
    if control.has_trait("continuous_update"):
        control.continuous_update = False
    if control.has_trait("description") and not control.description:
        control.description = name.replace("_", " ")
    if hasattr(control.style, "description_width"):
        control.style.description_width = "initial"
    return control

"""What every explorer shares: a status line, one route for errors, and the code behind the view."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import pandas as pd
from IPython.core.getipython import get_ipython

from privnb._reporting._charts import EXPOSED
from privnb._reporting._notices import collected_notices
from privnb._reporting._views import (
    code_html,
    headline_html,
    list_html,
    side_by_side,
    table_html,
    text_html,
)
from privnb.errors import PrivnbError
from privnb.widgets._labels import with_labels

Action = Callable[[], str | None]  # gives the line for the status

# JupyterLab gives widget text a line height meant for buttons, and a fixed colour.
_TEXT = "line-height:1.45;color:var(--jp-content-font-color1,inherit)"
# It takes no room, or what is under the pointer would move between a press and its release.
_WORKING = (
    '<div role="status" style="position:relative"><b style="position:absolute;z-index:2;'
    "pointer-events:none;padding:3px 12px;border-radius:3px;color:white;"
    'background:var(--jp-brand-color1,#1976d2)">Working…</b></div>'
)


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
        self.value = f'<div style="{_TEXT};opacity:.3">{self._body}</div>' if self._body else ""


def _error_html(message: str) -> str:
    return (
        f'<div role="alert" style="border-left:4px solid {EXPOSED};padding:4px 10px;'
        f'background:rgba(213,94,0,.1);font-weight:600">{text_html(message)}</div>'
    )


class Panel(widgets.VBox):
    """A box whose callbacks report to its ``status`` line, since Jupyter would hide their errors.

    Put ``status`` next to the controls, where it is seen without scrolling. ``code`` is the line
    of Python that reproduces what is on screen; a subclass writes it in ``_write_code``.
    ``controls`` is keyed by the library's argument names, so that errors can give their labels.
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._code_view = View()
        self.status = View(layout={"margin": "0 2px", "overflow": "visible"})
        self.controls: dict[str, widgets.Widget] = {}
        self.code = ""
        if (shell := get_ipython()) is not None:
            shell.events.register("post_run_cell", self._rewrite_code)

    def __repr__(self) -> str:
        # The default lists every child's value, and notebooks save it.
        return f"{self._title}: run this cell in JupyterLab to use its controls."

    def _write_code(self) -> str:
        raise NotImplementedError

    def _rewrite_code(self, _: Any) -> None:
        """Write the code again: the last cell may have given the data's name to other data."""
        if self.code and self.comm is not None:  # a closed widget has none
            with contextlib.suppress(Exception):  # not that cell's fault; the next move reports it
                self._show_code(self._write_code())

    def _show_code(self, code: str) -> None:
        self.code = code
        self._code_view.show(
            f'<div style="user-select:all">{code_html(code)}</div>' if code else ""
        )

    def _reword(self, message: str) -> str:
        return with_labels(message, self.controls)

    def _show_outcome(self, said: str, notices: Sequence[str]) -> None:
        self.status.show(text_html(said) + list_html("Notes", notices))

    def _run_callback(self, action: Action, stale: Sequence[View] = ()) -> None:
        """Run a callback. Show what it says and warns of, or else its error.

        The ``stale`` views fade first, and stay faded until the callback shows something in them.
        """
        self.status.show(_WORKING)
        for view in stale:
            view.fade()
        try:
            with collected_notices() as notices:
                said = action()
        except (Exception, KeyboardInterrupt) as error:
            self.status.show(_error_html(self._explain(error)))
            return
        self._show_outcome(said or "", [self._reword(notice) for notice in notices])

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, PrivnbError):
            return f"Error: {self._reword(str(error))}"
        if isinstance(error, KeyboardInterrupt):
            return "Interrupted. Move a control to try again."
        # Another library's message may quote a cell of the data.
        return f"Error: {type(error).__name__}. Run the same call in a cell to see the details."

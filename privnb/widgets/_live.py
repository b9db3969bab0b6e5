"""Controls above a result that follows them."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from privnb._reporting._notices import collected_notices, warn
from privnb._reporting._views import text_html
from privnb.widgets._controls import NumberSlider, prepare_control
from privnb.widgets._panel import Panel, View, as_widget_html

_REMEMBERED_SETTINGS = 32


class Live(Panel):
    """The box that ``live`` returns.

    ``controls`` maps each name to its widget. ``output.value`` and ``status.value`` hold the HTML
    on screen. Name a control after the argument that it sets, and errors will give its label.
    """

    def __init__(
        self,
        show: Callable[..., Any],
        controls: Mapping[str, widgets.Widget],
        *,
        code: Callable[..., str] | None = None,
        title: str = "An interactive view",
    ) -> None:
        super().__init__(title)
        self.controls = {name: prepare_control(control, name) for name, control in controls.items()}
        self.output = View()
        self._show = show
        self._code_for = code
        self._cached_render = functools.lru_cache(_REMEMBERED_SETTINGS)(self._render)
        self._inputs = [_as_input(control) for control in self.controls.values()]
        for control in self._inputs:
            control.observe(self._refresh, names="value")
        wrapping = widgets.Layout(flex_flow="row wrap", grid_gap="0 16px")
        row = widgets.Box(self._inputs, layout=wrapping)
        self._code_view.layout.order = "2"
        self.children = [row, self.status, self.output, self._code_view]
        self._refresh()

    def _render(self, **settings: Any) -> tuple[str, list[str]]:
        with collected_notices() as notices:
            body = as_widget_html(self._show(**settings))
        return body, [each for each in notices if text_html(each) not in body]

    def _settings(self) -> dict[str, Any]:
        return {
            name: control.check() if isinstance(control, NumberSlider) else control.value
            for name, control in zip(self.controls, self._inputs, strict=True)
        }

    def _write_code(self) -> str:
        return self._code_for(**self._settings()) if self._code_for else ""

    def _update(self) -> None:
        self._show_code("")
        self._show_code(self._write_code())
        body, notices = self._cached_render(**self._settings())
        self.output.show(body)
        for notice in notices:
            warn(notice)

    def _show_outcome(self, said: str, notices: Sequence[str]) -> None:
        self.status.layout.order = "1"  # notes go under the result, and errors above it
        super()._show_outcome(said, notices)

    def _refresh(self, _: Any = None) -> None:
        self.status.layout.order = "0"
        self._run_callback(self._update, stale=[self.output])


def _as_input(control: widgets.Widget) -> widgets.Widget:
    control.layout.width = control.layout.width or "320px"
    if isinstance(control, widgets.IntSlider | widgets.FloatSlider):
        return NumberSlider(control)
    return control


def live(
    show: Callable[..., Any],
    *,
    code: Callable[..., str] | None = None,
    title: str = "An interactive view",
    **controls: widgets.Widget,
) -> Live:
    """Call ``show`` with the controls' values whenever one changes, and display what it returns.

    Parameters
    ----------
    show
        Returns a report, a ``Chart``, a DataFrame, a sentence, or a list of those. It runs on every
        move, so it must not draw noise on real data: repeated answers can be averaged.
    code
        Takes the same arguments, and gives the line that reproduces the result.
    title
        What the box is called where widgets cannot be shown.
    controls
        A widget for each argument. Results are remembered, so values must be hashable.

    Returns
    -------
    Live
        The box, in which errors and notices appear too.

    Examples
    --------
    >>> import ipywidgets
    >>> box = live(lambda k: f"Each hides among {k}.", k=ipywidgets.IntSlider(5))
    >>> box.controls["k"].value = 6
    >>> "among 6" in box.output.value
    True
    """
    return Live(show, controls, code=code, title=title)

"""Controls that show what is in use: ipywidgets' own can go blank, or clamp a typed number."""

from typing import Any

import ipywidgets as widgets
import traitlets

from privnb._reporting._views import shown
from privnb.errors import InputError


class NumberSlider(widgets.HBox):
    """An ``IntSlider`` or ``FloatSlider`` with a box to type in, in place of its readout.

    The browser clamps a number typed into a readout, and tells nobody. Here ``value`` is what was
    typed, and ``check`` refuses it if it is out of range. With ``most``, numbers past the slider's
    end are taken up to that one, and the slider grows. ``live`` wraps plain sliders by itself.

    >>> k = NumberSlider(widgets.IntSlider(5, min=2, max=50, description="k"), most=300)
    >>> k.value = 100
    >>> k.check(), k.slider.max
    (100, 100)
    """

    value = traitlets.Any()
    description = traitlets.Unicode()
    disabled = traitlets.Bool()

    def __init__(self, slider: widgets.IntSlider | widgets.FloatSlider, most: float | None = None):
        kind = widgets.IntText if isinstance(slider, widgets.IntSlider) else widgets.FloatText
        box = kind(slider.value, step=slider.step, layout={"width": "68px", "flex": "none"})
        super().__init__([slider, box], layout={"width": slider.layout.width})
        self.slider, self._most = prepare_control(slider, ""), most
        slider.readout = False
        slider.layout.width, slider.layout.flex, slider.layout.min_width = "auto", "1 1 0", "0"
        self.value = slider.value
        traitlets.link((slider, "description"), (self, "description"))
        traitlets.link((slider, "disabled"), (self, "disabled"))
        traitlets.dlink((self, "disabled"), (box, "disabled"))
        traitlets.link((self, "value"), (box, "value"))
        self.observe(self._move_slider, "value")
        slider.observe(self._follow_slider, "value")

    @property
    def _highest(self) -> float:
        return float(self.slider.max if self._most is None else self._most)

    def _follow_slider(self, change: Any) -> None:
        self.value = round(change.new, 10)  # steps of 0.1 add up to 0.30000000000000004

    def _move_slider(self, _: Any) -> None:
        if self.slider.min <= self.value <= self._highest:
            self.slider.max = max(self.slider.max, self.value)
            self.slider.value = self.value

    def check(self) -> Any:
        if not self.slider.min <= self.value <= self._highest:
            raise InputError(
                f"{self.description!r} cannot be {shown(self.value)} here. Type a number from "
                f"{shown(self.slider.min)} to {shown(self._highest)}."
            )
        return self.value


def _keep_selected(control: widgets.Widget) -> None:
    """Keep a choice whose value is None, which ipywidgets takes for no choice and blanks."""
    nones = [at for at, value in enumerate(control._options_values) if value is None]
    if control.index is None and nones:
        control.index = nones[0]
        control.send_state("index")


def prepare_control(control: widgets.Widget, name: str) -> widgets.Widget:
    """Give a control a label that is not cut short, and let it fire only when released."""
    if control.has_trait("continuous_update"):
        control.continuous_update = False
    if control.has_trait("description") and not control.description:
        control.description = name.replace("_", " ")
    if hasattr(getattr(control, "style", None), "description_width"):
        control.style.description_width = "initial"
    if isinstance(control, widgets.Dropdown | widgets.Select | widgets.RadioButtons):
        _keep_selected(control)
        control.observe(lambda _: _keep_selected(control), "index")
    return control


def row(*children: widgets.Widget) -> widgets.Box:
    return widgets.Box(children, layout=widgets.Layout(flex_flow="row wrap", grid_gap="0 10px"))


def with_label(control: widgets.Widget, label: str, pixels: int) -> widgets.Widget:
    control.layout.width = f"{pixels}px"
    return prepare_control(control, label)


def path_field(name: str, label: str, pixels: int) -> widgets.Text:
    field = with_label(widgets.Text(name), label, pixels)
    field.continuous_update = True  # or a click on Save could overtake the new name
    return field

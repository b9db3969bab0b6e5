"""The library's messages name arguments. On a screen they must name its controls."""

import re
from collections.abc import Mapping

import ipywidgets as widgets

_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
_VALUE = rf"{_QUOTED}|-?\d+(?:\.\d+)?(?:e-?\d+)?|True|False|None"


def _as_shown(written: str, control: widgets.Widget) -> str:
    """A dropdown shows a label for the value."""
    for label, value in getattr(control, "_options_full", None) or ():
        if written.replace('"', "'") == repr(value):
            return str(label) if label == written else repr(label)
    return written


def with_labels(message: str, controls: Mapping[str, widgets.Widget]) -> str:
    """Reword ``name=value`` and "name must" for each argument that has a control.

    >>> hops = widgets.IntSlider(description="hops known")
    >>> with_labels("d must be lower for 'd=3'. Use d=1, or seed=2.", {"d": hops})
    "'hops known' must be lower for 'd=3'. Use 'hops known' = 1, or seed=2."
    """

    def reword(match: re.Match[str]) -> str:
        control = controls.get(match["name"])
        label = getattr(control, "description", "")
        if not label:
            return match[0]
        if match["value"] is None:
            return match[0] if label == match["name"] else repr(label)
        value = _as_shown(match["value"], control)
        return (
            match[0] if (label, value) == match.group("name", "value") else f"{label!r} = {value}"
        )

    # Column names in quotes and code in backticks are matched only to be passed over.
    argument = rf"\b(?P<name>\w+)(?:=(?P<value>{_VALUE})|=(?=[\s.,]|$)|(?= must | cannot be ))"
    return re.sub(rf"`[^`]*`|{_QUOTED}|{argument}", reword, message)

"""What the area's charts share."""

from typing import Any


def bar_style(colour: str, hatch: str) -> dict[str, Any]:
    """A hatch tells bars apart where colour cannot."""
    return {"color": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}

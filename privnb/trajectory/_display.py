"""What the area's reports share in wording and in charts."""

import math
from typing import Any


def percent(share: float) -> str:
    """A share that is never rounded to nobody or to everybody.

    >>> [percent(share) for share in (0, 0.001, 0.5, 0.999, 1, math.nan)]
    ['0%', 'under 1%', '50%', 'over 99%', '100%', 'unknown']
    """
    if math.isnan(share):
        return "unknown"
    text = f"{share:.0%}"
    if math.isclose(share, round(share), abs_tol=1e-9):
        return text
    return {"0%": "under 1%", "100%": "over 99%"}.get(text, text)


def bar_style(colour: str, hatch: str) -> dict[str, Any]:
    """A hatch tells bars apart where colour cannot."""
    return {"color": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}

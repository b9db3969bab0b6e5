"""A progress line for work that lasts, on stderr or in the notebook."""

import html
import sys
import time
from types import TracebackType
from typing import Any

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.25


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    """Shows nothing for two seconds, then one line that is wiped when the work ends.

    A compiled kernel hears no interrupt, so run it in slices and call ``advance`` between them.

    >>> with Progress("Adding", total=3) as progress:
    ...     for _ in range(3):
    ...         progress.advance()
    """

    def __init__(self, label: str, total: float | None = None) -> None:
        self._label = label
        self._total = total
        self._done = 0.0
        self._started = time.monotonic()
        self._next_draw = self._started + _QUIET_SECONDS
        self._width = 0
        self._display: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self._width:
            self._draw("")

    def advance(self, steps: float = 1) -> None:
        self._done += steps
        now = time.monotonic()
        if now >= self._next_draw:
            self._next_draw = now + _REDRAW_SECONDS
            share = f"{min(self._done / self._total, 1):.0%}, " if self._total else ""
            self._draw(f"{self._label}: {share}{now - self._started:.0f} s")

    def _draw(self, text: str) -> None:
        if _in_notebook():
            from IPython.display import display

            bundle = {"text/plain": text, "text/html": html.escape(text)}
            if self._display is None:
                self._display = display(bundle, raw=True, display_id=True)
            else:
                self._display.update(bundle, raw=True)
        else:
            sys.stderr.write(f"\r{text:<{self._width}}" + ("" if text else "\r"))
            sys.stderr.flush()
        self._width = max(self._width, len(text))

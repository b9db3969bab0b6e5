"""One look for every chart: legible on light and dark pages, and with colour blindness."""

import base64
import html
import io
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's palette. Colour never carries a meaning alone: add a label, hatch or marker.
EXPOSED = "#D55E00"  # also "before"
PROTECTED = "#1F86C8"  # also "after"
NEUTRAL = "#8C8C8C"
PALETTE = (PROTECTED, EXPOSED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", NEUTRAL)
INK = "#7A7A7A"  # a picture cannot inherit the page's text colour; this grey reads on both themes

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": INK,
    "axes.facecolor": "none",
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.autolayout": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "privnb",
    "text.color": INK,
    "text.parse_math": False,  # a column named "pay $_$" is not a formula
    "xtick.color": INK,
    "ytick.color": INK,
}


def _shared_start(one: str, other: str) -> int:
    return next(i for i in range(len(one) + 1) if one[i : i + 1] != other[i : i + 1])


def _shorten(name: str, shared: int, width: int) -> str:
    """Keep the start of a name, and the word at which it leaves the first ``shared`` characters."""
    if len(name) <= width:
        return name
    if shared < width - 6:
        return f"{name[: width - 1]}…"
    head = width // 4
    room = width - head - 1
    word = max(name.rfind(mark, 0, shared) for mark in " _.-/") + 1
    tail = name[max(word, shared - room // 2) :]
    return f"{name[:head]}…{tail if len(tail) <= room else tail[: room - 1] + '…'}"


def short_labels(names: Iterable[Hashable], width: int = 28) -> list[str]:
    """Fit names to an axis, keeping the part of each that tells it from the others.

    >>> short_labels([f"Who may see this on your profile: {it}" for it in ("phone", "e-mail")])
    ['Who may…phone', 'Who may…e-mail']
    """
    texts = [" ".join(str(name).split()) for name in names]
    labels = []
    for text in texts:
        shared = (_shared_start(text, other) for other in texts if other != text)
        labels.append(_shorten(text, max(shared, default=0), width))
    return [
        f"{label} ({labels[: place + 1].count(label)})" if labels.count(label) > 1 else label
        for place, label in enumerate(labels)
    ]


@contextmanager
def _apply_style() -> Iterator[None]:
    import matplotlib
    from matplotlib.rcsetup import cycler

    # Not rc_context: it restores every setting, so it would undo the start of a notebook's backend.
    style = {**_STYLE, "axes.prop_cycle": cycler(color=PALETTE)}
    before = {name: matplotlib.rcParams[name] for name in style}
    matplotlib.rcParams.update(style)
    try:
        yield
    finally:
        matplotlib.rcParams.update(before)


def _plain_log_labels(ax: "Axes") -> None:
    """matplotlib writes a log axis as formulas, which are switched off."""
    from matplotlib import ticker

    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
            axis.set_minor_formatter(ticker.NullFormatter())


def draw_on(ax: "Axes | None", draw: Callable[["Axes"], object]) -> "Axes":
    """Draw on the user's axes, or on new pyplot axes, which a notebook shows by itself."""
    with _apply_style():
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(figsize=(6, 3.2), layout="constrained")[1]
        draw(ax)
        _plain_log_labels(ax)
    return ax


@dataclass(frozen=True)
class Chart:
    """A figure in privnb's style that shows itself in a notebook, a report or a widget.

    ``draw`` receives one matplotlib Axes, or an array of them if ``panels`` is above 1. ``alt``
    describes the picture in words, and ``size`` is in inches. Use ``raster`` for thousands of
    marks, which would make an SVG large and slow.

    >>> Chart(lambda ax: ax.plot([1, 4, 9]), alt="Three squares")
    <Chart: Three squares>
    """

    draw: Callable[[Any], object]
    alt: str
    size: tuple[float, float] = (5.2, 2.6)
    panels: int = 1
    raster: bool = False

    def __repr__(self) -> str:
        return f"<Chart: {self.alt}>"

    def _figure(self) -> "Figure":
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        figure = Figure(figsize=self.size, layout="constrained")
        self.draw(figure.subplots(1, self.panels))
        for ax in figure.axes:
            _plain_log_labels(ax)
        # Lay it out now: savefig would draw everything twice to do so, which slows every slider.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        return figure

    def _repr_html_(self) -> str:
        image = io.BytesIO()
        with _apply_style():
            if self.raster:
                self._figure().savefig(image, format="png", dpi=144, transparent=True)
            else:
                undated = {"Date": None, "Creator": None}
                self._figure().savefig(image, format="svg", transparent=True, metadata=undated)
        kind = "png" if self.raster else "svg+xml"
        return (
            f'<img alt="{html.escape(self.alt)}" '
            f'style="width:{self.size[0] * 96:.0f}px;max-width:100%;background:none" '
            f'src="data:image/{kind};base64,{base64.b64encode(image.getvalue()).decode()}">'
        )

"""The charts of graph reports. They show shapes and never a node's name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED, INK, NEUTRAL, PROTECTED
from privnb.graph._network import IN, OUT, Network

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def layout(network: Network) -> np.ndarray:
    """Repeatable positions between -1 and 1, with isolated nodes in a row underneath."""
    import networkx as nx

    joined = np.flatnonzero(network.degrees)
    places = np.full((network.n, 2), -1.12)
    places[network.degrees == 0, 0] = np.linspace(-1, 1, network.n - len(joined) + 2)[1:-1]
    if len(joined):
        graph = network.subgraph(joined).to_networkx()
        found = np.array(list(nx.spring_layout(graph, seed=0, iterations=80).values()))
        # A few stragglers would otherwise squeeze everyone else into the middle.
        reach = np.linalg.norm(found, axis=1, keepdims=True) + 1e-9
        places[joined] = found / reach * np.tanh(reach / np.quantile(reach, 0.8))
    return places


def draw_edges(ax: "Axes", segments: np.ndarray, **style: Any) -> None:
    from matplotlib.collections import LineCollection

    if len(segments):
        ax.add_collection(LineCollection(list(segments), zorder=1, **style))


def draw_arrowheads(ax: "Axes", network: Network, places: np.ndarray) -> None:
    """Put an arrowhead on each edge that points only one way."""
    if network.directions is None:
        return
    edges, directions = network.edges, network.directions
    ends = places[np.vstack([edges[directions == OUT], edges[directions == IN, ::-1]])]
    along = ends[:, 1] - ends[:, 0]
    heading = along / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    inches = 0.07 if network.m < 200 else 0.04
    head = {"width": inches / 5, "headwidth": 3.5, "headlength": 5, "headaxislength": 4.5}
    size: dict[str, Any] = {"units": "inches", "scale_units": "inches", "scale": 1 / inches, **head}
    at = ends[:, 0] + 0.65 * along
    ax.quiver(*at.T, *heading.T, angles="xy", pivot="middle", color=NEUTRAL, zorder=1, **size)


def draw_neighbourhoods(ax: "Axes", shapes: Sequence[tuple[Network, int]]) -> None:
    """Draw rooted neighbourhoods in a row, each with the size of its class. Node 0 is the root."""
    for column, (shape, size) in enumerate(shapes):
        places = (layout(shape) if shape.m else np.zeros((1, 2))) + np.array([2.5 * column, 0])
        draw_edges(ax, places[shape.edges], color=NEUTRAL, linewidth=0.7 if shape.m < 200 else 0.2)
        draw_arrowheads(ax, shape, places)
        x, y = places.T
        ax.scatter(x[1:], y[1:], color=NEUTRAL, s=14 if shape.n < 40 else 4, linewidths=0)
        ax.scatter(x[0], y[0], color=EXPOSED, s=50, marker="D", linewidths=0, zorder=3)
        caption = "unique" if size == 1 else f"one of {size:,}"
        ax.text(2.5 * column, -1.45, caption, ha="center")
    ax.set(xlim=(-1.2, 2.5 * max(len(shapes), 3) - 1.3), ylim=(-1.6, 1.2))
    ax.set_title("The simplest shapes that expose the person at the diamond")
    ax.set_axis_off()


def _count_in_bands(values: np.ndarray, lows: Sequence[int]) -> pd.Series:
    highs = [*(low - 1 for low in lows[1:]), None]
    names = [
        f"{low}+" if high is None else str(low) if low == high else f"{low}-{high}"
        for low, high in zip(lows, highs, strict=True)
    ]
    return pd.Series(np.histogram(values, [*lows, np.inf])[0], index=names)


def size_bands(sizes: np.ndarray, k: int) -> pd.Series:
    """How many people are in classes of each range of sizes. One range starts at ``k``."""
    return _count_in_bands(sizes, sorted({1, 2, 5, 20, 100, k}))


def degree_bands(network: Network, largest: int) -> pd.Series:
    """How many people have each range of degrees. Ranges give away no one person's degree."""
    base = 2 if largest < 64 else 4
    return _count_in_bands(
        network.degrees, [0, *(base**p for p in range(32) if base**p <= largest)]
    )


def draw_bars(
    ax: "Axes", counts: pd.Series, exposed: Sequence[bool], xlabel: str, ylabel: str
) -> None:
    """Labelled bars, of which those that are ``exposed`` are hatched."""
    colours = [EXPOSED if each else PROTECTED for each in exposed]
    hatches = ["//" if each else "" for each in exposed]
    bars = ax.bar(list(counts.index), counts, color=colours, hatch=hatches, edgecolor="white", lw=0)
    ax.bar_label(bars, fmt="{:,.0f}", color=INK, fontsize=8)
    ax.margins(y=0.12)
    ax.set(xlabel=xlabel, ylabel=ylabel)


def draw_change(ax: "Axes", before: pd.Series, after: pd.Series, title: str) -> None:
    """Pairs of bars that lie flat, so that counts of any length have room beside them."""
    at = np.arange(len(before))
    hatched: dict[str, Any] = {"color": EXPOSED, "hatch": "//", "ec": "white", "lw": 0}
    for bars in (
        ax.barh(at - 0.22, before, 0.42, label="before", **hatched),
        ax.barh(at + 0.22, after, 0.42, label="after", color=PROTECTED),
    ):
        ax.bar_label(bars, fmt="{:,.0f}", color=INK, fontsize=8, padding=2)
    ax.set_yticks(at, before.index)
    ax.margins(x=0.22)
    ax.set(title=title, xticks=[], ylim=(len(at) - 0.45, -0.55))
    ax.spines["bottom"].set_visible(False)
    ax.legend(loc="upper left", bbox_to_anchor=(0, 0), ncols=2, borderaxespad=0.2)

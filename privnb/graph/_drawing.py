"""The picture of a whole network, with its exposed nodes and edited edges."""

from typing import TYPE_CHECKING, Any

import numpy as np

from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED, draw_on
from privnb.errors import InputError
from privnb.graph._audit._audit import audit
from privnb.graph._charts import draw_arrowheads, draw_edges, layout
from privnb.graph._defences._release import Release
from privnb.graph._network import Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_MOST_DRAWN = 1_000  # nodes: beyond this a layout is slow, and the picture is a blot


def draw(
    G: "nx.Graph | Release",
    d: int | None = None,
    k: int | None = None,
    *,
    attributes: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a network of up to 1,000 nodes, marking those in classes of fewer than ``k`` at ``d``.

    Given a `Release`, it also marks the edges added and removed, and keeps every node where the
    drawing of the original has it. That picture undoes the edits, so do not publish it. An edge
    that points only one way has an arrowhead. No names are shown.

    Parameters
    ----------
    G, d, k, attributes : as in `audit`.
    ax : the matplotlib axes to draw on; new ones by default.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import networkx as nx
    >>> from matplotlib.figure import Figure
    >>> ax = draw(nx.karate_club_graph(), d=0, k=2, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['28 hidden', '6 exposed']
    """
    if (n := read_graph(G).network.n) > _MOST_DRAWN:
        raise InputError(
            f"A drawing holds at most {_MOST_DRAWN:,} nodes, and this network has {n:,}. "
            "Plot its audit instead: privnb.graph.audit(G).plot()."
        )
    found = audit(G, d, k, attributes=attributes)
    exposed = found.class_size.to_numpy() < found.threshold
    before = after = found._network
    if isinstance(G, Release):
        before, after, exposed = G.before._network, G._edited, exposed[list(G.mapping.values())]
    return draw_on(ax, lambda axes: _draw_network(axes, before, after, exposed))


def _draw_network(ax: "Axes", before: Network, after: Network, exposed: np.ndarray) -> None:
    """Draw ``after``, marking its exposed nodes and how its edges differ from ``before``."""
    places, kept = layout(before), before.shared_with(after)
    removed, added = before.edges[~kept], after.edges[~after.shared_with(before)]
    weight = 1.3 if len(removed) + len(added) < 100 else 0.6
    draw_edges(ax, places[before.edges[kept]], color=NEUTRAL, linewidth=0.5, alpha=0.5)
    draw_arrowheads(ax, after, places)
    gone, new = f"{len(removed):,} removed", f"{len(added):,} added"
    draw_edges(ax, places[removed], color=EXPOSED, linewidth=weight, linestyle=":", label=gone)
    draw_edges(ax, places[added], color="#009E73", linewidth=weight, label=new)
    area = float(np.clip(2500 / after.n, 5, 40))
    for chosen, word, colour, marker, size in (
        (~exposed, "hidden", PROTECTED, "o", area),
        (exposed, "exposed", EXPOSED, "D", 1.5 * area),
    ):
        x, y = places[chosen].T
        ax.scatter(x, y, size, color=colour, marker=marker, lw=0, label=f"{len(x):,} {word}")
    ax.set_axis_off()
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0.02), ncols=4, columnspacing=1, handletextpad=0.3
    )

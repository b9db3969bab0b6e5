"""The network explorer: who is exposed, the edits that hide them, and what those cost."""

from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from privnb._charts import Chart
from privnb._checks import check_count
from privnb.graph import Release, anonymize, draw
from privnb.graph._drawing import MOST_DRAWN
from privnb.graph._network import read_graph
from privnb.widgets._live import Live, live

if TYPE_CHECKING:
    import networkx as nx

_LIMITS = [
    ("as many as it takes", 0.0),
    *((f"{n}% of the links", n / 100) for n in (1, 5, 10, 20)),
]


def explorer(G: "nx.Graph", k: int, d: int) -> Live:
    network = read_graph(G).network
    k, d = check_count(k, "k"), check_count(d, "d", least=0)
    G = G.copy()  # results are remembered, so later changes to the user's graph must not reach us

    def arguments(k: int, d: int, edits: float) -> dict[str, Any]:
        return {"k": k, "d": d} | ({"max_edits": int(edits * network.m)} if edits else {})

    def code(**settings: Any) -> str:
        written = ", ".join(f"{name}={value}" for name, value in arguments(**settings).items())
        return f"release = privnb.graph.anonymize(G, {written})"

    def show(**settings: Any) -> list[Any]:
        # The seed steadies the picture. The code leaves it out, as a real release must.
        release = anonymize(G, **arguments(**settings), seed=0)
        pictures = [_drawings(G, release)] if network.n <= MOST_DRAWN else release._charts()
        cost = release._cost_table().round(2)
        return [release._headline(), *pictures, cost]

    most = min(max(k, 10), network.n)
    return live(
        show,
        code=code,
        title="The network explorer",
        k=widgets.IntSlider(min(k, most), min=1, max=most, description="k (crowd size)"),
        d=widgets.IntSlider(d, min=0, max=max(d, 2), description="d (hops known)"),
        edits=widgets.Dropdown(options=_LIMITS, description="edits"),
    )


def _drawings(G: "nx.Graph", release: Release) -> Chart:
    def both(axes: Any) -> None:
        draw(G, release.d, release.k, ax=axes[0]).set_title("Names removed")
        draw(release, ax=axes[1]).set_title("Released")

    alt = "The network before and after, with exposed people and edited links marked"
    return Chart(both, alt, size=(7.6, 3.7), panels=2, raster=True)

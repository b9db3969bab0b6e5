"""The way into the explorer, which loads ipywidgets only when it is opened."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

    from privnb.widgets import Live


def explore(G: "nx.Graph", k: int = 2, d: int = 0) -> "Live":
    """Open sliders for ``k`` and ``d`` above who is exposed, the edits and their cost.

    The line of code underneath makes such a release. The drawing shows the true edges, so treat a
    notebook that holds it as you treat the data.

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> explorer = explore(club)
    >>> explorer.controls["k"].value = 3
    >>> explorer.code
    'release = privnb.graph.anonymize(club, k=3, d=0)'
    """
    from privnb.widgets._graph import explorer

    return explorer(G, k, d)

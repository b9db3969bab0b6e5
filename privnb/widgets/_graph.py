"""The network explorer: who is exposed, the edits that hide them, and what those cost."""

from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from privnb._checks import check_count
from privnb._reporting._charts import Chart
from privnb._reporting._notices import collected_notices
from privnb._reporting._release import unwrap_release
from privnb.graph import Release, anonymize, draw
from privnb.widgets._live import Live, live
from privnb.widgets._variable import CallerName, keywords_code

if TYPE_CHECKING:
    import networkx as nx

_EDIT_SHARES = (0.01, 0.05, 0.1, 0.2)
_MOST_DRAWN = 1_000  # nodes: the limit of `draw`


def _edit_limits(links: int) -> list[tuple[str, int]]:
    limits = {int(share * links): share for share in reversed(_EDIT_SHARES)}
    return [
        ("as many as it takes", 0),
        *((f"{most:,} ({limits[most]:.0%} of the links)", most) for most in sorted(limits) if most),
    ]


def explore(
    G: "nx.Graph | Release", k: int = 2, d: int | None = None, *, attributes: Any = None
) -> Live:
    """Open sliders for ``k`` and ``d`` above who is exposed, the edits and their cost.

    The line of code underneath makes such a release. The drawing shows the true edges, so treat a
    notebook that holds it as you treat the data.

    Parameters
    ----------
    G, k, d, attributes : as in `anonymize`. The sliders start at ``k`` and ``d``.

    Returns
    -------
    A widget, with its ``controls`` and the current ``code``.

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> explorer = explore(club)
    >>> explorer.controls["k"].value = 3
    >>> explorer.code
    'release = privnb.graph.anonymize(club, k=3, d=0)'
    """
    with collected_notices():  # each view gives them again
        unedited = anonymize(G, 1, d, attributes=attributes).after
    k, d, known = check_count(k, "k"), unedited.d, list(unedited.attributes)
    variable = CallerName(G, "your_graph")
    G = unwrap_release(G).copy()  # results are remembered, so later changes must not reach us

    def code(k: int, d: int, max_edits: int) -> str:
        chosen = {"attributes": known, "max_edits": max_edits}
        options = keywords_code(chosen, attributes=[], max_edits=0)
        release = "defended" if str(variable) == "release" else "release"
        return f"{release} = privnb.graph.anonymize({variable}, k={k}, d={d}{options})"

    def show(k: int, d: int, max_edits: int) -> list[Any]:
        # The seed steadies the picture. The code leaves it out, as a real release must.
        release = anonymize(G, k, d, attributes=known, max_edits=max_edits or None, seed=0)
        return [release.headline, _picture(G, release), release.cost_table()]

    most = max(k, min(10, unedited.nodes))
    return live(
        show,
        code=code,
        title="The network explorer",
        k=widgets.IntSlider(k, min=1, max=most, description="k (crowd size)"),
        d=widgets.IntSlider(d, min=0, max=max(d, 2), description="d (hops known)"),
        max_edits=widgets.Dropdown(options=_edit_limits(unedited.edges), description="most edits"),
    )


def _picture(G: "nx.Graph", release: Release) -> Chart:
    if release.after.nodes > _MOST_DRAWN:
        return Chart(release.plot, "Class sizes before and after", size=(3.4, 2.8))

    def both(axes: Any) -> None:
        known = list(release.attributes)
        draw(G, release.d, release.k, attributes=known, ax=axes[0]).set_title("Names removed")
        draw(release, ax=axes[1]).set_title("Released")

    alt = "The network before and after, with exposed people and edited links marked"
    return Chart(both, alt, size=(7.6, 3.7), panels=2, raster=True)

"""Who a network's shape gives away, releases that hide them, and attacks on those releases.

Everything takes networkx graphs or releases. ``d`` is how many hops around a person the attacker
knows, and ``d=0`` is their number of contacts alone.
"""

from typing import TYPE_CHECKING

from privnb._lazy import load_by_name
from privnb.graph._attacks._lookup import (
    Candidates,
    LinkDisclosure,
    Reidentification,
    degree_attack,
    link_attack,
    reidentify,
    subgraph_attack,
)
from privnb.graph._attacks._matching import Matching, seed_attack
from privnb.graph._audit._audit import Audit, audit
from privnb.graph._defences._anonymize import anonymize, dkanon, kdegree, perturb
from privnb.graph._defences._edge_privacy import (
    PrivateCount,
    private_degree_histogram,
    private_edge_count,
    private_graph,
    private_triangle_count,
)
from privnb.graph._defences._release import Release
from privnb.graph._drawing import draw

if TYPE_CHECKING:
    from privnb.widgets._graph import explore

__all__ = [
    "Audit",
    "Candidates",
    "LinkDisclosure",
    "Matching",
    "PrivateCount",
    "Reidentification",
    "Release",
    "anonymize",
    "audit",
    "degree_attack",
    "dkanon",
    "draw",
    "explore",
    "kdegree",
    "link_attack",
    "perturb",
    "private_degree_histogram",
    "private_edge_count",
    "private_graph",
    "private_triangle_count",
    "reidentify",
    "seed_attack",
    "subgraph_attack",
]

__getattr__, __dir__ = load_by_name(__name__, explore="privnb.widgets._graph")

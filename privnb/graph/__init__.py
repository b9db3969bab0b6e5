"""Who a network's shape gives away, releases that hide them, and attacks on those releases.

Everything takes networkx graphs. ``d`` is how many hops around a person the attacker knows, and
``d=0`` is their number of contacts alone.
"""

from privnb.graph._attacks import (
    Candidates,
    LinkDisclosure,
    Reidentification,
    degree_attack,
    link_attack,
    reidentify,
    subgraph_attack,
)
from privnb.graph._audit import Audit, audit
from privnb.graph._defences import anonymize, dkanon, kdegree, perturb
from privnb.graph._explore import explore
from privnb.graph._matching import Matching, seed_attack
from privnb.graph._private import (
    PrivateCount,
    private_degree_histogram,
    private_edge_count,
    private_graph,
    private_triangle_count,
)
from privnb.graph._release import Release, draw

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

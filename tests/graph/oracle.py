"""Independent answers for the graph tests, from igraph and networkx, and graphs to ask about."""

import itertools
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st

from privnb.graph import audit
from privnb.graph._audit import _classes
from tests.support import shared_file


def form(G, node, d):
    """A value that two rooted neighbourhoods share exactly when they are isomorphic."""
    if d == 0:
        return G.degree(node)
    number = {each: at for at, each in enumerate(nx.single_source_shortest_path_length(G, node, d))}
    edges = [(number[u], number[v]) for u in number for v in G[u] if number.get(v, -1) > number[u]]
    shape = igraph.Graph(len(number), edges)
    shape.vs["root"] = [int(each == node) for each in number]
    shape = shape.permute_vertices(shape.canonical_permutation(color=shape.vs["root"]))
    return shape.vs["root"].index(1), tuple(sorted(shape.get_edgelist()))


def class_sizes(G, d):
    forms = {node: form(G, node, d) for node in G}
    counts = Counter(forms.values())
    return {node: counts[each] for node, each in forms.items()}


def smallest_class(G, d):
    return min(class_sizes(G, d).values())


def alike(G, node, H, other, d, attributes=()):
    """Whether networkx finds two rooted neighbourhoods alike, in direction and attributes too."""

    def view(graph, root):
        nodes = nx.single_source_shortest_path_length(graph.to_undirected(as_view=True), root, d)
        shape = nx.DiGraph(graph.subgraph(nodes))
        for each, data in shape.nodes.items():
            data["mark"] = each == root, [data.get(name) for name in attributes]
        whole = graph.to_directed(as_view=True)
        return shape, (whole.in_degree(root), whole.out_degree(root))

    (first, degrees), (second, other_degrees) = view(G, node), view(H, other)
    return degrees == other_degrees and nx.is_isomorphic(
        first, second, node_match=lambda a, b: a["mark"] == b["mark"]
    )


def labelled_class_sizes(G, d, attributes=()):
    members = {}
    for node in G:
        first = next((each for each in members if alike(G, node, G, each, d, attributes)), node)
        members.setdefault(first, []).append(node)
    return {node: len(nodes) for nodes in members.values() for node in nodes}


def by_both_routes(G, d, **options):
    """Class sizes from the plain search and from the kernels, whatever the graph's size."""
    for small in (0, 10**9):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_classes, "_SMALL", small)
            patch.setattr(_classes, "_MOST_COMPARED", small)
            yield audit(G, d=d, **options).class_size.to_dict()


def with_attribute(G, name, values, seed=0):
    """Give each node one of ``values`` at random. None leaves the attribute off."""
    for node, at in zip(
        G, np.random.default_rng(seed).integers(len(values), size=len(G)), strict=True
    ):
        if values[at] is not None:
            G.nodes[node][name] = values[at]
    return G


def reference_graph(name):
    if name == "karate":
        return nx.karate_club_graph()
    return nx.read_edgelist(shared_file(f"data/graphs/{name}.txt.gz"), nodetype=int)


def cone(base):
    """``base`` under a hub, which is node 0."""
    G = nx.convert_node_labels_to_integers(base, first_label=1)
    G.add_edges_from((0, node) for node in list(G))
    return G


def rings(*lengths):
    return nx.disjoint_union_all(map(nx.cycle_graph, lengths))


def rook():
    return nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))


def shrikhande():
    cells, steps = itertools.product(range(4), repeat=2), [(0, 1), (1, 0), (1, 1)]
    return nx.Graph(((x, y), ((x + a) % 4, (y + b) % 4)) for x, y in cells for a, b in steps)


@st.composite
def graphs(draw, most=14, directed=False):
    n, density = draw(st.integers(1, most)), draw(st.sampled_from([0, 0.1, 0.2, 0.4, 0.7, 0.95]))
    return nx.gnp_random_graph(n, density, seed=draw(st.integers(0, 10**6)), directed=directed)

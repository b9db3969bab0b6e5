# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your circle of friends has a shape. Is it yours alone?
# A social club publishes its friendships with numbers for names. It has read the
# [last lesson](30-degree-attack.ipynb), so every number of friends is shared by at least five
# people. But you have been to a member's birthday party, and you saw which of the guests knew each
# other. In fifteen minutes you will find the host, count who else can be found, and see what it
# costs to stop you. Everyone here is generated: none of them exists.

# %%
import networkx as nx
import pandas as pd

import privnb
from privnb.widgets import Chart

club = privnb.datasets.social_network(150, seed=1)
by_degree = privnb.graph.anonymize(club, k=5, d=0, seed=1)
published = by_degree.graph

host = "Ruth Blackholt"
party = nx.ego_graph(club, host)  # the host, their friends, and the friendships among them
Chart(
    lambda ax: nx.draw_circular(
        party,
        ax=ax,
        node_color=["#D55E00" if each == host else "grey" for each in party],
        node_size=[300 if each == host else 80 for each in party],
        edge_color="grey",
    ),
    alt="The host, drawn large, and the friendships among the guests",
    size=(3, 2.6),
)

# %% [markdown]
# That picture is the host's **1-hop neighbourhood**. A **hop** is one step along a friendship. You
# need no guest's name, only its shape.

# %% [markdown]
# ## The attack
# First count friends, as before.

# %%
crowd = [node for node in published if published.degree(node) == club.degree(host)]
len(crowd)

# %% [markdown]
# A comfortable crowd. Guess how many of them have a party of the same shape. Two graphs have the
# same shape, or are **isomorphic**, when renaming the nodes of one gives the other.

# %%
found = [node for node in crowd if nx.is_isomorphic(nx.ego_graph(published, node), party)]
print(f"Nodes that fit: {found}. The host is really node {by_degree.mapping[host]}.")

# %% [markdown]
# One, and the club's secret table confirms it.

# %% [markdown]
# ## How many are exposed?
# Let `d` be how many hops the attacker knows: at `d=2` they know the friends of friends too. Five
# of the 150 members are unique by degree. Guess the numbers for one hop and for two.

# %%
for d in (0, 1, 2):
    print(f"Unique at d={d}: {privnb.graph.audit(club, d=d).uniques}")

# %% [markdown]
# Two hops single out nearly everyone. The audit draws the least that an attacker needs to know:

# %%
privnb.graph.audit(club, d=1, k=2)

# %% [markdown]
# ### Why a quick comparison is not enough
# Comparing every pair of shapes is slow, so tools often compare a **hash**, a short fingerprint of
# each. Picture two parties of six guests. At one, the guests know each other in a ring; at the
# other, in two triangles. Will their hashes differ?

# %%
ring = nx.wheel_graph(7)
triangles = nx.windmill_graph(2, 4)
for shape in (ring, triangles):
    nx.set_node_attributes(shape, "person", "kind")
hashes = {nx.weisfeiler_lehman_graph_hash(shape, node_attr="kind") for shape in (ring, triangles)}
{"same hash": len(hashes) == 1, "same shape": nx.is_isomorphic(ring, triangles)}

# %% [markdown]
# The hash would call both hosts safe when each is unique. privnb uses hashes only to tell shapes
# apart, and proves that two are the same before it counts them as a crowd.

# %% [markdown]
# ## The defence
# A graph is **d-k anonymous** when everyone's d-hop neighbourhood is shared by at least `k` people.
# The last lesson's defence edited about 2% of the friendships. Guess the share for `d=1` and a
# crowd of only two.

# %%
release = privnb.graph.anonymize(club, k=2, d=1, seed=1)
release

# %%
Chart(lambda ax: privnb.graph.draw(release, ax=ax), alt="The edits, on the map", size=(6, 4))

# %% [markdown]
# Over a tenth of the friendships are gone, and many triangles with them, as triangles are what make
# a shape distinctive.

# %% [markdown]
# ## The attack again
# An exact match now finds nobody or a crowd, for the host and for everyone else.

# %%
privnb.graph.subgraph_attack(release, club, host, d=1)

# %%
privnb.graph.reidentify(release, club, d=1)

# %% [markdown]
# ## The cost
# At `d=2` privnb makes this whole network symmetric, so that everyone has a mirror image.

# %%
releases = {0: privnb.graph.anonymize(club, k=2, d=0, seed=1), 1: release}
releases[2] = privnb.graph.anonymize(club, k=2, d=2, seed=1)
kept = pd.Series({d: 100 * each.utility.loc["edges_kept", "after"] for d, each in releases.items()})
Chart(
    lambda ax: kept.plot.bar(ax=ax, rot=0, xlabel="d, at k=2", ylabel="True friendships kept (%)"),
    alt="The more hops the attacker knows, the fewer true friendships survive",
)

# %% [markdown]
# Try other settings. A limit on the edits hides as many people as it can, and marks who is left.

# %%
privnb.graph.explore(club, k=2, d=1)

# %% [markdown]
# ## What still leaks
# Hiding *who* someone is does not hide *whom they know*. If everyone who looks like you is linked
# to everyone who looks like me, the attacker knows that we are friends without finding either of
# us. Take a network in which five doctors each see the same eight patients:

# %%
clinic = nx.Graph(nx.complete_bipartite_graph(5, 8).edges)
print("Smallest crowd:", privnb.graph.audit(clinic, d=2).k)
privnb.graph.link_attack(clinic, clinic, d=2)

# %% [markdown]
# The promise also covers only an *exact* match. The [next lesson](32-matching-networks.ipynb)
# meets an attacker who does not need one.

# %% [markdown]
# ## Exercise
# The club will allow 20 edits. Is it better to make them at random, with `privnb.graph.perturb`,
# or to aim them, with `max_edits=20`? Count who is still unique at `d=1`.

# %% [markdown]
# ### Answer
# Aiming wins. Random edits give people different shapes, but those are just as rare as the old
# ones. Neither release hides everyone, and `anonymize` warns that it fell short.

# %%
at_random = privnb.graph.perturb(club, share=10 / 450, seed=1)  # 10 removed and 10 added
aimed = privnb.graph.anonymize(club, k=2, d=1, max_edits=20, seed=1)
{"before": aimed.before.uniques, "random": at_random.after.uniques, "aimed": aimed.after.uniques}

# %% [markdown]
# ## Use your own data
# Count who is exposed to an attacker who knows two hops.
# ```python
# kind = nx.DiGraph  # or nx.Graph, if your links have no direction
# G = nx.from_pandas_edgelist(privnb.read("links.csv"), "source", "target", create_using=kind)
# privnb.graph.audit(G, d=2)
# ```
# Then hide them, and read the cost: is the graph still worth publishing? Leave `seed` out, because
# it repeats the renaming.
# ```python
# mine = privnb.graph.anonymize(G, k=5, d=2)
# mine.save("release.graphml")
# mine
# ```

# %% [markdown]
# ## Papers
# - Zhou and Pei (2008), "Preserving privacy in social networks against neighborhood attacks".
# - Hay, Miklau, Jensen, Towsley and Weis (2008), "Resisting structural re-identification in
#   anonymized social networks".
# - Zou, Chen and Ozsu (2009), "K-automorphism: a general framework for privacy preserving network
#   publication".
#
# **Next:** [32 Matching networks](32-matching-networks.ipynb), or [all the lessons](index.ipynb).

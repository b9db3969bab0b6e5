# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The names are gone. Can you be found by counting your friends?
# A town's social club gives researchers a map of who is friends with whom, with every name
# replaced by a number. Emil once told you how many friends he has there. In fifteen minutes you
# will find him on the map, count who else can be found, and stop the attack. Everyone here is
# generated: none of them exists.
#
# A map like this is a **graph**. Each person is a **node**, each friendship is an **edge**, and a
# person's number of friends is their **degree**. The reports say "links" for edges and "contacts"
# for friends. We hold graphs in `networkx`.

# %%
import ipywidgets
import networkx as nx
import pandas as pd

import privnb
from privnb.widgets import Chart, live

club = privnb.datasets.social_network(150, seed=1)
unnamed = privnb.graph.anonymize(club, k=1, seed=1)  # k=1 changes the names and nothing else
published = unnamed.graph
nx.to_pandas_edgelist(published).head()

# %% [markdown]
# ## The attack
# Those numbers look harmless. But deleting a name does not change how many friends someone has.

# %%
person = "Emil Sandby"
degrees = pd.Series(dict(published.degree), name="friends")
degrees[degrees == club.degree(person)].rename_axis("node").reset_index()

# %% [markdown]
# One node has 16 friends, so it is Emil. The club kept the secret table from names to numbers,
# which lets us check:

# %%
unnamed.mapping[person]

# %% [markdown]
# Whatever is published about that node, such as whom it writes to, is now known about him.

# %% [markdown]
# ## How many are exposed?
# Guess how many of the 150 have a degree that nobody else has. In the audit, `d=0` says that the
# attacker knows the degree and nothing more.

# %%
privnb.graph.audit(club, d=0, k=5)

# %% [markdown]
# Only 5 are unique, though 19 hide among fewer than five people. Where do you expect to find them
# on the map?

# %%
Chart(
    lambda ax: privnb.graph.draw(club, d=0, k=5, ax=ax),
    alt="The club, with its exposed members marked",
    size=(6, 4),
)

# %% [markdown]
# Most are the best connected, who are often the people that an attacker cares about most.

# %% [markdown]
# The audit noted that it did not count `circle`, an **attribute** that says which group each member
# belongs to. Guess how many are unique to someone who knows that too.

# %%
privnb.graph.audit(club, d=0, attributes="circle").uniques

# %% [markdown]
# Over three times as many. The releases below leave attributes out. To publish one, pass the same
# `attributes=` to `anonymize`, which then covers it, for more edits. Direction tells as much: in a
# `networkx.DiGraph`, the audit counts a person's links in and out separately.

# %% [markdown]
# ## The defence
# A graph is **k-degree anonymous** when every degree that occurs is shared by at least `k` people.
# To get there, privnb groups people with similar degrees, picks one degree for each group, and
# adds and removes friendships until everyone has theirs. Guess how many of the 450 friendships
# must change for `k=5`.

# %%
release = privnb.graph.anonymize(club, k=5, d=0, seed=1)
release

# %% [markdown]
# About one in fifty, and the table shows that the network's statistics barely move. Here are the
# edits.

# %%
Chart(lambda ax: privnb.graph.draw(release, ax=ax), alt="The few edits, on the map", size=(6, 4))

# %% [markdown]
# ## The attack again
# Look for Emil by his 16 friends.

# %%
privnb.graph.degree_attack(release, club, person)

# %% [markdown]
# Counting now gives a crowd of five or more, or nobody at all. That holds for everyone:

# %%
privnb.graph.reidentify(release, club, d=0)

# %% [markdown]
# ## The cost
# Larger crowds take more edits. One edit changes two degrees by one each, which gives a lower
# bound that no method can beat. The groups can be chosen optimally, or by K-means, a common way to
# cluster numbers.

# %%
rows = []
for k in (2, 5, 10, 15, 20):
    best = privnb.graph.anonymize(club, k, seed=1)
    clustered = privnb.graph.anonymize(club, k, grouping="kmeans", seed=1)
    rows.append(
        (k, clustered.added + clustered.removed, best.added + best.removed, best.edit_bound)
    )
edits = pd.DataFrame(rows, columns=["k", "K-means", "optimal", "lower bound"]).set_index("k")
Chart(
    lambda ax: edits.plot(ax=ax, style=["s--", "o-", ":"], ylabel="Edits", xticks=edits.index),
    alt="Edits rise with k, and optimal grouping stays close to the lower bound",
)

# %% [markdown]
# Move `k`, and watch where the edits land.

# %%
measures = {
    "edges": "Friendships",
    "edges_kept": "Share of the true ones kept",
    "transitivity": "Share of triangles closed",
    "mean_distance": "Mean steps between two people",
}


def show(k, grouping):
    result = privnb.graph.anonymize(club, k, grouping=grouping, seed=1)
    picture = Chart(lambda ax: privnb.graph.draw(result, ax=ax), "The edits", size=(5, 4))
    cost = result.utility.loc[list(measures)].rename(measures).round(3)
    return [f"Edits for k={k}: {result.added + result.removed}", picture, cost]


live(
    show,
    k=ipywidgets.IntSlider(5, min=2, max=20),
    grouping=ipywidgets.Dropdown(options={"optimal": "optimal", "K-means": "kmeans"}),
)

# %% [markdown]
# ## What still leaks
# The defence is cheap because the attacker is weak. Most people also know which of their friends
# know each other (`d=1`). Guess how many that singles out in the protected release.

# %%
privnb.graph.reidentify(release, club, d=1)

# %% [markdown]
# About a third of the club is identified correctly. The
# [next lesson](31-subgraph-attack.ipynb) takes on that attacker.

# %% [markdown]
# ## Exercise
# The researchers say that they only need to know how many people have each degree. Could the club
# give them that, and no graph? Try `privnb.graph.private_degree_histogram`, whose noise hides
# whether any one friendship exists. Lower `eps` means more noise.

# %% [markdown]
# ### Answer
# Yes. The outline survives, and there is no map to search. The noise is new on every run, and each
# run on real data spends privacy, which a `Budget` counts.

# %%
noisy = privnb.graph.private_degree_histogram(club, eps=2.0, budget=privnb.Budget(2.0))
counts = pd.DataFrame({"true": pd.Series(nx.degree_histogram(club)), "private": noisy}).fillna(0)
Chart(
    lambda ax: counts.plot(ax=ax, style=["o-", "s--"], xlabel="Friends", ylabel="People"),
    alt="The true and the private counts of people by number of friends",
)

# %% [markdown]
# ## Use your own data
# Start from a table with one row for each link. Equal degrees left a third of the club exposed, so
# a real release must also stop an attacker who knows two hops, `d=2`. The report says what that
# costs. Leave `seed` out, because it repeats the renaming.
# ```python
# kind = nx.DiGraph  # or nx.Graph, if your links have no direction
# G = nx.from_pandas_edgelist(privnb.read("links.csv"), "source", "target", create_using=kind)
# mine = privnb.graph.anonymize(G, k=5, d=2)
# mine.save("release.graphml")
# mine
# ```

# %% [markdown]
# ## Papers
# - Liu and Terzi (2008), "Towards identity anonymization on graphs".
# - Hay, Li, Miklau and Jensen (2009), "Accurate estimation of the degree distribution of private
#   networks".
#
# **Next:** [31 The subgraph attack](31-subgraph-attack.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two networks, the same people. Can one unmask the other?
# A messaging service publishes who writes to whom, with numbers for names. The same 400 people
# also use a public site that shows their names and most of the same friends. You have worked out
# the numbers of 20 people: yourself, and some who told you. They are your **seeds** (no relation of
# the `seed=` that makes a random choice repeat). In fifteen minutes you will turn those 20 into
# nearly everyone, and see which defences stand up. Everyone here is generated: none of them exists.

# %%
import ipywidgets
import networkx as nx
import numpy as np
import pandas as pd

import privnb
from privnb.widgets import Chart, live

messages = privnb.datasets.social_network(400, contacts=16, seed=1)
unnamed = privnb.graph.anonymize(messages, k=1, seed=1)  # k=1 changes the names and nothing else
published = unnamed.graph

rng = np.random.default_rng(1)
public_site = nx.Graph(link for link in messages.edges if rng.random() < 0.8)
everyone = rng.permutation(list(public_site)).tolist()


def first_known(count, release):
    """The people whose numbers the attacker knows at the start, called the seeds."""
    return {name: release.mapping[name] for name in everyone[:count]}


seeds = first_known(20, unnamed)

# %% [markdown]
# The public site lacks a fifth of the links, so the exact match of the
# [last lesson](31-subgraph-attack.ipynb) hardly ever finds the right person:

# %%
print(f"People found: {privnb.graph.reidentify(unnamed, public_site, d=1).correct}")

# %% [markdown]
# ## The attack
# Pick the stranger who has the most seeds as friends on the public site. In the published graph,
# those seeds should have a contact in common. Let each seed vote for all of its contacts.

# %%
strangers = [name for name in public_site if name not in seeds]
person = max(strangers, key=lambda name: len(seeds.keys() & public_site[name].keys()))
voters = [seeds[friend] for friend in public_site[person] if friend in seeds]
votes = pd.Series([node for voter in voters for node in published[voter]], name="node")
print(person, "is really node", unnamed.mapping[person])
votes.value_counts().head(3).to_frame("votes")

# %% [markdown]
# The winner is the right node. That makes 21 seeds, and the new one can vote too.

# %% [markdown]
# ## How many are exposed?
# `seed_attack` repeats this for everyone, round after round, and keeps a match only when the two
# nodes choose each other. Guess how many of the other 379 people on the public site it identifies.

# %%
attack = privnb.graph.seed_attack(unnamed, public_site, seeds)
attack

# %%
places = nx.spring_layout(public_site, seed=1)


def spread(ax):
    nx.draw_networkx_edges(public_site, places, ax=ax, width=0.2, edge_color="grey")
    for label, names, marker, size in [
        ("not found", public_site.nodes - attack.matches.keys(), "o", 40),
        ("identified", attack.matches.keys() - seeds.keys(), "D", 8),
        ("seeds", seeds, "*", 130),
    ]:
        ax.scatter(
            *np.transpose([places[name] for name in names]), size, marker=marker, label=label
        )
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set_axis_off()


Chart(spread, alt="Twenty seeds, and nearly everyone else identified", size=(6, 3.6), raster=True)

# %% [markdown]
# Nearly all. **Recall** is the share of people identified, and **precision** the share of the
# attack's claims that are right.

# %% [markdown]
# ## The defence
# Try both defences from the earlier lessons: five people to each degree, and a mirror image for
# everyone's two hops. Add random edits, for comparison.

# %%
releases = {
    "names removed": unnamed,
    "degree, k=5": privnb.graph.anonymize(messages, k=5, d=0, seed=1),
    "20% replaced at random": privnb.graph.perturb(messages, share=0.2, seed=1),
    "two hops, k=2": privnb.graph.anonymize(messages, k=2, d=2, seed=1),
    "two hops, k=5": privnb.graph.anonymize(messages, k=5, d=2, seed=1),
}

# %% [markdown]
# ## The attack again
# Guess which of them stop the attack from 20 seeds.


# %%
def outcome(count):
    rows = {}
    for name, release in releases.items():
        result = privnb.graph.seed_attack(release, public_site, first_known(count, release))
        rows[name] = (100 * result.recall, 100 * (1 - release.removed / messages.size()))
    columns = ["people identified (%)", "true links kept (%)"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).round()


outcome(20)

# %% [markdown]
# Degree anonymity and random edits barely slow it, and even a mirror image for everyone fails. Only
# the last release holds, and it has lost most of the true links.

# %% [markdown]
# ## The cost
# Twenty seeds was an arbitrary number. Will the attack improve gradually as they grow?

# %%
recall = pd.DataFrame({n: outcome(n)["people identified (%)"] for n in (1, 2, 5, 10, 40, 160)}).T


def curves(ax):
    recall.plot(ax=ax, style=["o-", "x--", "^:", "s-", "d--"], xlabel="Seeds")
    ax.set(ylabel="People identified (%)", xscale="log")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))


Chart(curves, alt="People identified against the number of seeds, for each defence", size=(7, 2.8))

# %% [markdown]
# Mostly not: it dies out or it catches on, like an epidemic, and with luck one seed is enough. So
# a failed attack is no evidence of safety. Find the point at which each defence gives way.

# %%
counts = [1, 2, 3, 5, 7, 10, 20, 40, 80, 160]
live(outcome, count=ipywidgets.SelectionSlider(options=counts, value=5, description="seeds"))

# %% [markdown]
# ## What still leaks
# At `d=2, k=2` everyone has a perfect double, and yet enough seeds unmask most people. The promise
# was about an attacker who knows one neighbourhood and no names. A seed tells a node from its
# double, and then its friends from theirs. No edit that leaves a graph useful is known to stop
# that. If the researchers need only a few statistics, publish those
# [with noise](20-differencing.ipynb), and no graph:

# %%
budget = privnb.Budget(1.0)
privnb.graph.private_edge_count(messages, eps=0.5, budget=budget)

# %% [markdown]
# ## Exercise
# How poor can the attacker's network be? Keep 60%, 40% and 20% of the links on the public site,
# and attack the unedited release from 20 seeds.

# %% [markdown]
# ### Answer
# Even 40% of the links unmask most people. At 20% the attack collapses, in the same sudden way.

# %%
luck = dict(zip(messages.edges, np.random.default_rng(2).random(messages.size()), strict=True))
for share in (0.6, 0.4, 0.2):
    poorer = nx.Graph(link for link in messages.edges if luck[link] < share)
    poorer.add_nodes_from(seeds)
    identified = privnb.graph.seed_attack(unnamed, poorer, seeds).correct
    print(f"People identified with {share:.0%} of the links: {identified}")

# %% [markdown]
# ## Use your own data
# Make the one release that held above. Then play the attacker, with most of your own links and some
# seeds.
# ```python
# links = privnb.read("links.csv")
# mine = privnb.graph.anonymize(nx.from_pandas_edgelist(links, "source", "target"), k=5, d=2)
# known = nx.from_pandas_edgelist(links.sample(frac=0.8), "source", "target")
# my_seeds = {node: mine.mapping[node] for node in list(known)[: min(50, len(known) // 10)]}
# privnb.graph.seed_attack(mine, known, my_seeds)
# ```

# %% [markdown]
# ## Papers
# - Narayanan and Shmatikov (2009), "De-anonymizing social networks".
# - Backstrom, Dwork and Kleinberg (2007), "Wherefore art thou R3579X?", on planting seeds before a
#   graph is published.
#
# **Next:** [40 Four points](40-four-points.ipynb), or [all the lessons](index.ipynb).

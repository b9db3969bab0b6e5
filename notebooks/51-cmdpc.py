# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which users behave alike? Clustering by density peaks
# Omar runs a social product and wants to send privacy advice to the users who need it. He has two
# measurements of each user, and no label that says who is careful and who is careless. In fifteen
# minutes you will see the usual way of grouping them fail, fix it with CMDPC, the method of
# grouping, or **clustering**, inside privnb's [privacy score](50-score-your-profile.ipynb), and
# find where CMDPC fails in turn. All the points are generated.

# %%
import time

import ipywidgets
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from privnb.preference import cmdpc, decision_graph
from privnb.widgets import Chart, live

users, careless = make_moons(600, noise=0.07, random_state=1)


def pictures(points, labellings):
    def draw(axes):
        for ax, (title, labels) in zip(np.atleast_1d(axes), labellings.items(), strict=True):
            for label, marker in zip(np.unique(labels), "ox^", strict=False):
                ax.scatter(*points[labels == label].T, s=9, marker=marker, linewidths=0.7)
            ax.set(title=title, xticks=[], yticks=[])

    size = (2.4 * len(labellings), 2.3)
    return Chart(draw, ", ".join(labellings), size, panels=len(labellings), raster=True)


# %% [markdown]
# ## The usual way
# K-means puts each user with the nearest of two centres. Since we generated the users, we can check
# it. The two kinds are easy to see: guess how many of the 600 it puts in the wrong group. (Only the
# grouping matters, not which group gets which colour.)


# %%
def misplaced(labels):
    return int(min((labels != careless).sum(), (labels == careless).sum()))


by_kmeans = KMeans(2, n_init=10, random_state=0).fit_predict(users)
pictures(users, {"The truth": careless, f"K-means: {misplaced(by_kmeans)} wrong": by_kmeans})

# %% [markdown]
# A quarter of Omar's users would get the wrong advice. K-means can only cut along straight lines.

# %% [markdown]
# ## Density peaks
# Here is another idea. A cluster's centre is a crowded spot that is far from any more crowded
# spot. So measure two things for each point: its **density**, and the distance to the nearest
# denser point. The plot of one against the other is the **decision graph**.

# %%
graph = decision_graph(users)
graph

# %% [markdown]
# Most points lie along the bottom, right beside a denser neighbour. The peaks stand above them.
# But there are many more than two, because a long, thin group has many crowded spots. **Plain
# density peaks** keeps the best two, and every other point follows its denser neighbour to one of
# them. **CMDPC** starts a group at every peak, and then merges the groups that touch most.

# %%
by_peaks, by_cmdpc = graph.labels(2), cmdpc(users, 2)
pictures(
    users,
    {
        f"Plain peaks: {misplaced(by_peaks)} wrong": by_peaks,
        f"CMDPC: {misplaced(by_cmdpc)} wrong": by_cmdpc,
    },
)

# %% [markdown]
# Merging follows each curve to its end.

# %% [markdown]
# ## Four methods side by side
# The fourth method, **EM**, fits a mixture of bell curves. Each title gives the **adjusted Rand
# index**: 1 for the true groups, and 0 for chance. Guess which method wins on two rings.

# %%
methods = {
    "CMDPC": cmdpc,
    "Plain peaks": lambda points, k: decision_graph(points, scale=False).labels(k),
    "K-means": lambda points, k: KMeans(k, n_init=10, random_state=0).fit_predict(points),
    "EM": lambda points, k: GaussianMixture(k, random_state=0).fit_predict(points),
}
shapes = {
    "rings": lambda noise: make_circles(600, noise=noise, factor=0.45, random_state=1),
    "moons": lambda noise: make_moons(600, noise=noise, random_state=1),
    "blobs": lambda noise: make_blobs(
        600, centers=[[0, 0], [1, 0], [0.5, 0.9]], cluster_std=2 * noise, random_state=1
    ),
}


def compare(shape, noise):
    points, truth = shapes[shape](noise)
    found = {name: method(points, truth.max() + 1) for name, method in methods.items()}
    scored = {
        f"{name}: {adjusted_rand_score(truth, found[name]):z.2f}": found[name] for name in found
    }
    return pictures(points, scored)


compare("rings", noise=0.06)

# %% [markdown]
# Only CMDPC finds them. Now raise the noise until the groups touch, and try the other shapes.

# %%
live(
    compare,
    shape=ipywidgets.Dropdown(options=list(shapes)),
    noise=ipywidgets.FloatSlider(0.06, min=0.02, max=0.3, step=0.02),
)

# %% [markdown]
# ## The cost, and where it loses
# Real users have more than two attributes. Take three overlapping blobs, and keep adding attributes
# that say nothing about the groups. Guess which method holds up best, and which is slowest.

# %%
rows = []
for attributes in [2, 4, 8, 16, 32]:
    points, truth = make_blobs(1_500, centers=4 * np.eye(3, attributes), random_state=1)
    for name, method in methods.items():
        started = time.process_time()
        labels = method(points, 3)
        seconds = time.process_time() - started
        rows.append((attributes, name, adjusted_rand_score(truth, labels), seconds))
trials = pd.DataFrame(rows, columns=["attributes", "method", "accuracy", "seconds"])


def draw_trials(axes):
    for ax, measure in zip(axes, ["accuracy", "seconds"], strict=True):
        for name, marker in zip(methods, "o^sx", strict=True):
            ax.plot(
                "attributes",
                measure,
                marker=marker,
                label=name,
                data=trials[trials["method"] == name],
            )
        ax.set(title=measure.capitalize(), xlabel="attributes", ylim=(0, None))
    axes[1].legend()


Chart(draw_trials, "Accuracy and time of four methods as attributes grow", (8, 2.8), panels=2)

# %% [markdown]
# K-means and EM hold up, and both kinds of density peaks collapse. With many attributes all points
# are about equally far apart, so density says little. Nor is CMDPC the quick choice: it compares
# every pair of points, so ten times the points take up to a hundred times as long. Use it for a few
# columns and groups of unknown shape. The privacy score is such a case, with three columns and a
# few hundred distinct points, however many users there are.

# %% [markdown]
# ## What still leaks
# Clustering hides nothing. A label such as "careless" is one more sensitive fact about a person,
# and a cluster of one points straight at them. Omar should guard the labels as he does the data.

# %% [markdown]
# ## Exercise
# We told every method how many groups to find. Call `cmdpc` on Omar's users without that. How many
# does it find, and does any of them mix careful users with careless ones?

# %% [markdown]
# ### Answer

# %%
pd.crosstab(careless, cmdpc(users), rownames=["careless"], colnames=["cluster"])

# %% [markdown]
# It cuts the two curves into several pieces, though no piece mixes the two kinds. Give the number
# of clusters whenever you know it.

# %% [markdown]
# ## Use your own data
# Pass columns of numbers with no gaps; they are scaled for you. Show only the clusters' sizes,
# since the mean of a cluster of one is somebody's row.
# ```python
# import privnb
#
# mine = privnb.read("my_file.csv")[["age", "income"]].dropna()
# pd.Series(cmdpc(mine, clusters=2), name="cluster").value_counts()
# ```

# %% [markdown]
# ## Papers
# - Rodriguez and Laio (2014), "Clustering by fast search and find of density peaks".
# - Lu, Li, Zhang, Lv and Deng (2022) proposed CMDPC. Our rules for merging are a reconstruction.
#
# **Next:** [60 Synthetic data](60-synthetic-data.ipynb), or [all the lessons](index.ipynb).

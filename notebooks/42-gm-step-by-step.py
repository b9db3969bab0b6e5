# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # GM, step by step
# A runner posts his workouts hours after he finishes them, with a rough location. A phone company
# has published its customers' traces under numbers. You will build, in four steps, the attack that
# finds him anyway: the **Gaussian mixture**, or GM. It helps to have read
# [the lesson on mismatch](41-mismatch.ipynb). The city and everyone in it are generated.

# %%
import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb import trajectory
from privnb.widgets import Chart, live

traces = privnb.datasets.city(500, seed=1)
mismatch = {"delay": "1h", "clock_offset": "3h", "displacement": 600}
known = trajectory.simulate(traces, 4, users=200, **mismatch, seed=1)
runner = known["user"].iloc[0]

# %% [markdown]
# Set each of his four posts beside every published record, and measure how far apart they are. Each
# step below scores all 500 people, and prints where the runner comes: rank 1 means found.

# %%
posts = known[known["user"] == runner].drop(columns="user").reset_index(names="post")
both = posts.merge(traces, how="cross", suffixes=("", "_seen"))
both["hours"] = (both["time"].dt.floor("h") - both["time_seen"].dt.floor("h")) / pd.Timedelta("1h")
both["km"] = np.hypot(111 * (both["lat"] - both["lat_seen"]), 79 * (both["lon"] - both["lon_seen"]))


def rank_of_runner(likelihood):
    """Multiply each candidate's likelihoods over the posts; a small floor forgives a stray one."""
    by_post = likelihood.groupby([both["user"], both["post"]]).sum()
    scores = np.log(by_post + 1e-6).groupby("user").sum()
    print(f"The runner is at rank {scores.rank(ascending=False)[runner]:.0f} of 500.")


# %% [markdown]
# ## Step 1: allow for error in space
# Instead of asking for the same place, give a record credit that fades with distance, along a bell
# curve (a Gaussian) 1 km wide. Keep asking for the same hour. Guess his rank.

# %%
near = np.exp(-(both["km"] ** 2) / 2) / (2 * np.pi)
rank_of_runner(near * (both["hours"] == 0))

# %% [markdown]
# No use: his posts are late, so the records behind them lie in other hours.

# %% [markdown]
# ## Step 2: allow for error in time
# A post may show where he was up to a day earlier or later. Give each delay a weight, larger for
# short ones, and add them up. That weighted sum of Gaussians is the mixture.

# %%
weight = (both["hours"].abs() <= 24) / (1 + both["hours"].abs()) / 6.6  # the weights add up to 1
rank_of_runner(near * weight)

# %% [markdown]
# Far better, but he is not yet first.

# %% [markdown]
# ## Step 3: fill the silences with habits
# In most hours a phone records nothing. For those, GM supposes that he was at one of his usual
# places, in proportion to how often he goes there.

# %%
habits = near / both.groupby(["user", "post"])["km"].transform("size")
silent = (1 - weight.groupby([both["user"], both["post"]]).transform("sum")).clip(lower=0)
rank_of_runner(near * weight + silent * habits)

# %% [markdown]
# Found. That is GM, near enough, and `link` runs it for everyone. With `order=1` it fills a short
# silence from the places just before and after, not from habits alone.

# %% [markdown]
# ## Step 4: learn the weights
# So far the weights were a guess. An attacker who knows some true matches, called **pairs**, can
# fit them by **EM** (expectation-maximisation): share each post among the records that could
# explain it, count the shares at each delay, make those the new weights, and repeat.
#
# We give it 100 pairs, and measure on the other 100 people. Guess where the weights will peak.

# %%
people = known["user"].unique()
same = pd.Series(people, index=people)
pairs, others = same.iloc[:100], same.iloc[100:]

guessed = trajectory.link(known, traces, "gm", seed=1)
fitted = trajectory.link(known, traces, "gm", pairs=pairs, seed=1)
print(f"Found with guessed weights: {guessed.hit_precision(others, k=1):.0%}")
print(f"Found with fitted weights:  {fitted.hit_precision(others, k=1):.0%}")


def weights_chart(links):
    def draw(ax):
        ax.plot(guessed.delays, linestyle="--", label="guessed")
        ax.plot(links.delays, marker=".", label="fitted")
        ax.set(xlabel="hours by which a post is late", ylabel="weight")
        ax.legend()

    return Chart(draw, alt="The guessed and the fitted weight of each delay")


weights_chart(fitted)

# %% [markdown]
# EM has found the three to four hours by which the posts are late. How many pairs does it need?


# %%
def learn(pairs):
    links = trajectory.link(known, traces, "gm", pairs=same.iloc[:pairs], seed=1)
    found = links.hit_precision(others, k=1)
    return [f"With {pairs} pairs, GM finds {found:.0%} of the others.", weights_chart(links)]


live(learn, pairs=ipywidgets.SelectionSlider(options=[2, 5, 10, 25, 50, 100], value=10))

# %% [markdown]
# ## A defence, and what still leaks
# GM leans on timing, so publish only the day of each record. The cost is every question about the
# time of day. Guess how many GM still finds.

# %%
by_day = traces.assign(time=traces["time"].dt.floor("D"))
again = trajectory.link(known, by_day, "gm", pairs=pairs, seed=1)
print(f"Found from days alone: {again.hit_precision(others, k=1):.0%}")

# %% [markdown]
# Fewer, but far from none: the places are still there, and so are the habits.

# %% [markdown]
# ## Exercise
# `gm-b` also counts it as evidence when two accounts are active at the same times. `auto` runs EM
# on its own likely matches, so it needs no pairs. How does `gm-b` with pairs compare with `auto`
# without them?

# %% [markdown]
# ### Answer
# `auto` does better, with no pairs at all. Keeping matches secret is no defence.

# %%
for method, given in (("gm-b", pairs), ("auto", None)):
    links = trajectory.link(known, traces, method, pairs=given, seed=1)
    print(f"{method}: {links.hit_precision(others, k=1):.0%}")

# %% [markdown]
# ## Use your own data
# Both tables need a user, a time, a latitude and a longitude. `auto` needs no pairs, and is the
# stronger test. The report names nobody; its `.candidates` lists the guesses.
#
# ```python
# theirs, mine = privnb.read("public_posts.csv"), privnb.read("locations.csv")
# trajectory.link(theirs, mine, "auto")
# ```

# %% [markdown]
# ## Papers
# - Wang, Gao, Li, Wang, Jin and Sun (2018), "De-anonymization of mobility trajectories: dissecting
#   the gaps between theory and practice".
# - Dempster, Laird and Rubin (1977), "Maximum likelihood from incomplete data via the EM
#   algorithm".
#
# **Next:** [43 Defences](43-trajectory-defences.ipynb), or [all the lessons](index.ipynb).

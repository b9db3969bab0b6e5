# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What do the defences buy?
# A city wants to publish two weeks of phone locations for transport planners. A nurse who lives
# there has posted eight photos, each about an hour late and 250 m off. You will find her, try four
# defences against the same attack, and see what each costs the planners. The city and everyone in
# it are generated.

# %%
import ipywidgets

import privnb
from privnb import trajectory
from privnb.widgets import live

traces = privnb.datasets.city(300, seed=1)
known = trajectory.simulate(traces, 8, users=60, delay="1h", displacement=250, seed=1)

# %% [markdown]
# ## The attack
# `link` ranks the published traces for each of 60 known people. The nurse is the first of them, and
# her ids are the same in both tables, so that we can mark the answer.

# %%
links = trajectory.link(known, traces, seed=1)
print(f"The attack finds {links.hit_precision(k=1):.0%} of the known people.")
links.candidates.head(3)

# %% [markdown]
# Her own trace is first, far ahead of the next.

# %% [markdown]
# ## Defence 1: coarsen
# Round every record to the hour and to a square of 1 km. `evaluate` runs the attack before and
# after, and measures the damage to the data. Guess how many are still found. (A defence gives
# new ids. We keep the old ones, to mark the answers, and are warned not to publish them.)

# %%
coarse = trajectory.coarsen(traces, slot="1h", cell=1000, keep_ids=True)
trajectory.evaluate(traces, coarse, known, seed=1)

# %% [markdown]
# The attacker's points were never exact, so the rounding takes next to nothing away.

# %% [markdown]
# ## Defence 2: change the ids every day
# Each person now appears as up to 14 short traces. `owners` maps them back, for our measurement
# only; a person counts as found if one of their days is.

# %%
rotated, owners = trajectory.rotate_ids(traces, every="1D", return_owners=True)
trajectory.evaluate(traces, rotated, known, owners=owners, seed=1)

# %% [markdown]
# All are still found. `evaluate` also tries a join on the nearest times or places, and reports
# the strongest attack. One day can be enough to show a home and a workplace.

# %% [markdown]
# ## Defence 3: add noise
# `perturb` moves each record in a random direction, by `2 / eps` km on average. Here that is 1 km,
# several streets. The noise is fresh each time, so your figures will vary a little. Guess again.

# %%
noisy = trajectory.perturb(traces, eps=2, keep_ids=True)
trajectory.evaluate(traces, noisy, known, seed=1)

# %% [markdown]
# It barely helps. The noise protects one record, but the nurse has dozens, and their errors average
# out. And her times are still exact, so a join finds her however far the places move.

# %% [markdown]
# ## Defence 4: make people identical
# `kanon` puts people in groups of k and gives each group one shared trace, made of boxes in space
# and time that every member really visited. No attack can then be right for more than one in k.
# The edges lie on a round grid, so that none is somebody's exact place or time.

# %%
grouped = trajectory.kanon(traces, k=5, keep_ids=True)
trajectory.evaluate(traces, grouped, known, seed=1)

# %% [markdown]
# This is the only one of the four that limits every attack, and the planners pay for it: a record
# has become a box kilometres wide and about a day long.

# %% [markdown]
# ## The cost
# Compare `kanon` with noise of the same size. (Redrawing noise is harmless on generated data. On
# real data, publish one draw only.)


# %%
def defend(defence, strength):
    if defence == "k people":
        release = trajectory.kanon(traces, k=strength, keep_ids=True)
    else:
        release = trajectory.perturb(traces, eps=2 / strength, keep_ids=True)
    return trajectory.evaluate(traces, release, known, seed=1)


live(
    defend,
    defence=ipywidgets.Dropdown(options=["k people", "km of noise"]),
    strength=ipywidgets.IntSlider(2, min=1, max=10, description="k, or km"),
)

# %% [markdown]
# ## What still leaks
# After `kanon` a join on the boxes usually finds the nurse's *group*. One guess in five is then
# right, and all five show every box that she was in. If one of them fits tightly around a
# clinic, that leaks.

# %% [markdown]
# ## Exercise
# `perturb` leaves times untouched. Add noise of 20 km, then attack with nothing but the exact times
# of two records, as a shop's receipts might give them. How many of 60 people does a join find?

# %% [markdown]
# ### Answer
# All of them, or very nearly. This is the join that `evaluate` reports, whatever the noise.

# %%
receipts = trajectory.simulate(traces, 2, users=60, seed=1)
met = receipts.merge(trajectory.perturb(traces, eps=0.1, keep_ids=True), on="time")
best = met.groupby("user_x")["user_y"].agg(lambda candidates: candidates.mode()[0])
print(f"The join finds {(best == best.index).sum()} of 60.")

# %% [markdown]
# ## Use your own data
# You need a user, a time, a latitude and a longitude in each row. Measure with the old ids.
#
# ```python
# mine = privnb.read("locations.csv")
# trajectory.evaluate(mine, trajectory.kanon(mine, 5, keep_ids=True))
# ```
# Publish without them, and only once: `mode="x"` refuses to replace a file.
# ```python
# trajectory.kanon(mine, 5).to_csv("release.csv", index=False, mode="x")
# ```

# %% [markdown]
# ## Papers
# - Andrés, Bordenabe, Chatzikokolakis and Palamidessi (2013), "Geo-indistinguishability:
#   differential privacy for location-based systems".
# - Gramaglia and Fiore (2015), "Hiding mobile traffic fingerprints with GLOVE".
# - Beresford and Stajano (2003), "Location privacy in pervasive computing".
#
# **Next:** [50 Score your profile](50-score-your-profile.ipynb), or [all the lessons](index.ipynb).

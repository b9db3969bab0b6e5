# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Unique, but can you be found?
# A phone company has published its customers' locations under numbers. Your colleague posts four
# photos, each with a time and a place. But she posts them a while after taking them, from down the
# road. You will see the simple attack fail on that **mismatch**, and then see why its failure is no
# reason to feel safe. The city and everyone in it are generated.

# %%
import ipywidgets

import privnb
from privnb import trajectory
from privnb.widgets import Chart, live

traces = privnb.datasets.city(500, seed=1)

# %% [markdown]
# ## The attack
# Round both tables to the hour and to about a kilometre, join them, and pick whoever shares most
# points with her. `simulate` makes the attacker's table: here, four records each of 100 people.


# %%
def rounded(table):
    return table.assign(time=table["time"].dt.floor("h")).round({"lat": 2, "lon": 2})


def found_by_a_join(known):
    met = rounded(known).merge(rounded(traces).drop_duplicates(), on=["time", "lat", "lon"])
    best = met.groupby("user_x")["user_y"].agg(lambda candidates: candidates.mode()[0])
    return f"The join finds {(best == best.index).sum()} of 100."


exact = trajectory.simulate(traces, 4, users=100, seed=1)
print(found_by_a_join(exact))

# %% [markdown]
# With exact records, it works. Now make each one late by two hours on average, and about 500 m off.
# Guess how many the join finds.

# %%
posted = trajectory.simulate(traces, 4, users=100, delay="2h", displacement=500, seed=1)
print(found_by_a_join(posted))

# %% [markdown]
# ## Is mismatch a defence?
# Most people have slipped away, and the company might stop testing here. `compare` runs eleven
# published attacks and privnb's own, `auto`.
#
# Each attack ranks the candidates for each person. Its **hit-precision** at 10 gives a full mark if
# the right one is first, 0.9 if second, and so on down to nothing past tenth. Guess the best mark.

# %%
trajectory.compare(posted, traces, seed=1)

# %% [markdown]
# The short names stand for the attacks, and you need only three. `me` is our join, and it fails, as
# do most of the classic attacks. `gm` allows for error in both place and time, and does far better.
# `auto` first learns how the two tables disagree, without being told of any match, and finds nearly
# everyone.

# %% [markdown]
# ## Turn up the mismatch
# Which slider hurts the join most? Which hurts `auto`?


# %%
def mismatch(points, delay, displacement):
    known = trajectory.simulate(
        traces, points, users=100, delay=f"{delay}h", displacement=displacement, seed=1
    )
    methods = ["me", "msq", "hist", "hmm", "gm", "auto"]
    result = trajectory.compare(known, traces, methods=methods, seed=1)
    return [
        f"The join finds {result.found['me']:.0%}; auto finds {result.found['auto']:.0%}.",
        Chart(result.plot, alt="The hit-precision of six attacks"),
    ]


live(
    mismatch,
    points=ipywidgets.IntSlider(4, min=1, max=10, description="known points"),
    delay=ipywidgets.IntSlider(2, min=0, max=12, description="mean delay (h)"),
    displacement=ipywidgets.IntSlider(500, min=0, max=3000, step=250, description="error (m)"),
)

# %% [markdown]
# To see single cases, step through the people below. Each map lays the known points over one
# candidate's records.

# %%
trajectory.explore(traces)

# %% [markdown]
# ## What still leaks
# Mismatch weakens every attack, but more points make up for it, and it is the attacker's data that
# decides how much there is. A holder cannot count on it. [Lesson 43](43-trajectory-defences.ipynb)
# tries defences that the holder does control.

# %% [markdown]
# ## Exercise
# Two sites can keep different clocks. Shift the attacker's records by nine hours. Does the join
# survive? Does `auto`, and can it tell you the shift?

# %% [markdown]
# ### Answer
# The join fails; `auto` finds the nine hours, and the people. Its report also says why they link:
# once the clocks agree, nearly every known record is close to a published one from the same visit.

# %%
shifted = trajectory.simulate(traces, 4, users=100, clock_offset="9h", displacement=200, seed=1)
links = trajectory.link(shifted, traces, seed=1)
print(found_by_a_join(shifted), f"auto finds {links.hit_precision(k=1):.0%}.")
links

# %% [markdown]
# ## Use your own data
# You need only your own traces, with a user, a time, a latitude and a longitude in each row.
#
# ```python
# mine = privnb.read("locations.csv")
# known = trajectory.simulate(mine, 4, users=500, delay="2h", displacement=500)
# trajectory.compare(known, mine)
# ```

# %% [markdown]
# ## Papers
# - Wang, Gao, Li, Wang, Jin and Sun (2018), "De-anonymization of mobility trajectories: dissecting
#   the gaps between theory and practice".
#
# **Next:** [42 GM, step by step](42-gm-step-by-step.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Four points find you
# A phone company publishes two weeks of its customers' locations, with each name replaced by a
# number. You know roughly where a colleague was at four moments. In ten minutes you will find her
# number and her home, count how many others are as exposed, and see what blurring the data
# changes. The city and everyone in it are generated.

# %%
import ipywidgets

import privnb
from privnb import trajectory
from privnb.widgets import Chart, live

traces = privnb.datasets.city(1_000, seed=1)
traces.head()

# %% [markdown]
# ## The attack
# All of one person's records make up their **trace**, or trajectory. You saw your colleague in a
# café, a photo shows her in a park, and so on. Each time you know only the hour, and the place to
# within about a kilometre. Call such a sighting a **point**.
#
# Guess how many of the 1,000 people fit one of your points, and how many fit all four.

# %%
points = traces.assign(time=traces["time"].dt.floor("h")).round({"lat": 2, "lon": 2})
sightings = points[points["user"] == 51].sample(4, random_state=1).drop(columns="user")

suspects = set(traces["user"])
for number in range(4):
    suspects &= set(points.merge(sightings.iloc[[number]])["user"])
    print(f"Suspects left after point {number + 1}: {len(suspects)}")

# %% [markdown]
# One number is left, and with it comes every other record of hers. Where is she at night?

# %%
hers = traces[traces["user"].isin(suspects)]
at_night = hers[hers["time"].dt.hour < 6]


def draw_city(ax):
    ax.scatter("lon", "lat", data=traces, s=1, color="grey", alpha=0.1, label="_everyone")
    ax.scatter("lon", "lat", data=hers, s=30, label="her records")
    ax.scatter("lon", "lat", data=at_night, s=90, marker="x", label="at night: her home")
    ax.set(xlabel="longitude", ylabel="latitude", aspect=1.41)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))


Chart(draw_city, alt="Her records on a map of the city", size=(6.5, 4), raster=True)

# %% [markdown]
# ## How many are exposed?
# The people who fit all your points are her **anonymity set**. `audit` draws four points for each
# person and counts that set. Guess the share for whom it is a set of one.

# %%
trajectory.audit(traces, points=4, seed=1)

# %% [markdown]
# Almost everyone, and two points are enough for nine in ten. The report also tries coarser grids: a
# **slot** is a span of time (1D is one day), and a **cell** is a square on the map.

# %% [markdown]
# ## The defence, and the attack again
# `coarsen` keeps only the day, and a square of 5 km. Then we run the same count again. (We keep the
# old ids, to measure the damage. A release for publishing gets new ones.)

# %%
blurred = trajectory.coarsen(traces, slot="1D", cell=5000, keep_ids=True)
after = trajectory.audit(blurred, points=4, slot="1D", cell=5000, seed=1)
print(f"Unique from four points: {after.unique_share:.0%}")
trajectory.utility(traces, blurred)

# %% [markdown]
# Far fewer are unique, but the whole city is now a few dozen squares, and a record no longer tells
# morning from evening.

# %% [markdown]
# ## The cost
# Move the sliders. Look for a grid that hides people from ten points and that a transport planner
# could still use.


# %%
def blur(points, hours, metres):
    grid = {"slot": f"{hours}h", "cell": metres}
    result = trajectory.audit(traces, points, **grid, seed=1)
    return [
        f"{result.unique_share:.0%} are unique from {points} points, on a grid of {result.grid}.",
        Chart(result.plot, alt="The share of people singled out, by the number of points"),
    ]


live(
    blur,
    points=ipywidgets.IntSlider(4, min=2, max=15),
    hours=ipywidgets.SelectionSlider(options=[1, 3, 6, 24, 168], value=6),
    metres=ipywidgets.SelectionSlider(options=[250, 1000, 2000, 5000, 10000], value=2000),
)

# %% [markdown]
# ## What still leaks
# Blurring gives no guarantee: an attacker makes up for it with more points. And the audit assumes
# that your points are exactly in the data. The [next lesson](41-mismatch.ipynb) asks what happens
# when they are a little off.

# %% [markdown]
# ## Exercise
# Suppose that you know no times at all, only someone's two most visited places, which are usually
# home and work. What share of people does that single out, in squares of 1 km and of 250 m?

# %% [markdown]
# ### Answer
# Most people at 1 km, and nearly all at 250 m.

# %%
for metres in (1000, 250):
    print(f"{metres} m: {trajectory.audit(traces, cell=metres).top_places_unique_share:.0%}")

# %% [markdown]
# ## Use your own data
# You need one row for each record, with a user, a time, a latitude and a longitude. Usual names
# such as `uid` and `lng` are guessed; give others with `user=`, `time=`, `lat=` and `lon=`. The
# report names nobody; its `.risk` has a figure for each person.
#
# ```python
# trajectory.audit(privnb.read("locations.csv"))
# ```

# %% [markdown]
# ## Papers
# - de Montjoye, Hidalgo, Verleysen and Blondel (2013), "Unique in the crowd: the privacy bounds of
#   human mobility".
# - Zang and Bolot (2011), "Anonymization of location data does not work".
#
# **Next:** [41 Mismatch](41-mismatch.ipynb), or [all the lessons](index.ipynb).

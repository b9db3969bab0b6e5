# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Three attacks on k-anonymity
# A hospital has published a table in which every patient looks like at least two others. You will
# learn patients' diagnoses all the same, in three ways: from a crowd that is all alike, from the
# order of the rows, and from a second release. Each has its defence. Everyone here is generated.

# %%
import ipywidgets

import privnb
from privnb.table import complementary_attack, homogeneity_attack, order_attack
from privnb.widgets import Chart, live

patients = privnb.datasets.people(3_000, seed=1)
qi = ["age", "sex", "postal_code"]
table = patients[[*qi, "diagnosis"]]


def publish(k=3, **options):
    return table.priv.anonymize(k, qi, sensitive="diagnosis", seed=1, **options)


release = publish().data

# %% [markdown]
# ## 1. Homogeneity: the crowd shares a secret
# A **class** is a group of rows that agree in the quasi-identifiers, `qi`. Look for one in which
# everyone has the same diagnosis.

# %%
alike = release[release.groupby(qi)["diagnosis"].transform("nunique") == 1]
crowd = alike.merge(alike[qi].head(1))
crowd

# %% [markdown]
# Who fits that description?

# %%
patients[privnb.table.linkage_attack(crowd, patients, qi).candidates > 0][["name", *qi]]

# %% [markdown]
# Their neighbours cannot tell which row is whose, and do not need to. Guess how many of the 3,000
# are in such a class.

# %%
homogeneity_attack(release, qi, "diagnosis")

# %% [markdown]
# Attackers also have **background knowledge**. A neighbour can see that you have no broken leg and
# no flu, and crosses those rows out.

# %%
informed = homogeneity_attack(release, qi, "diagnosis", ruled_out=["fracture", "flu"])
print(f"Diagnoses revealed: {informed.disclosed}")

# %% [markdown]
# ### The defence: l-diversity
# A class is **l-diverse** if it holds l different sensitive values. An attacker must then rule out
# l - 1 of them. With l = 4, the same attack:

# %%
diverse = publish(l=4)
again = homogeneity_attack(diverse, qi, "diagnosis", ruled_out=["fracture", "flu"])
print(f"Diagnoses revealed: {again.disclosed}")

# %% [markdown]
# ### And t-closeness
# Different values can still tell a lot. About 2% of patients have HIV. Guess the highest share in
# any class of the 4-diverse release.


# %%
def worst_odds(release):
    return (release["diagnosis"] == "HIV").groupby([release[column] for column in qi]).mean().max()


print(f"In the worst class, {worst_odds(diverse.data):.0%} have HIV.")

# %% [markdown]
# A release is **t-close** if no class's mix of values is further than t from the whole table's. At
# t = 0.15, no diagnosis is more than 15 percentage points commoner in a class than overall.

# %%
close = publish(t=0.15)
print(f"In the worst class, {worst_odds(close.data):.0%} have HIV.")

# %% [markdown]
# ### The cost
# Diagnosis really does depend on age. To make every class look like the whole table, t-closeness
# has to blur the very link that researchers came for. The chart shows the detail lost; to see what
# becomes of one analysis, use `compare`, as in [lesson 12](12-k-anonymity.ipynb).

# %%
losses = {"k = 3": publish().loss, "and l = 4": diverse.loss, "or t = 0.15": close.loss}


def draw_losses(ax):
    ax.bar_label(ax.barh(list(losses), list(losses.values())), fmt="{:.1%}", padding=3)
    ax.set(title="Detail lost", xticks=[], xmargin=0.15)
    ax.invert_yaxis()


Chart(draw_losses, alt="Loss under k, l and t", size=(5.2, 1.6))

# %% [markdown]
# Find the cheapest setting that reveals nothing and keeps the odds of HIV under 15%.


# %%
def protect(l, t):
    trial = publish(l=l, t=t)
    attack = homogeneity_attack(trial, qi, "diagnosis", ruled_out=["fracture", "flu"])
    return (
        f"Diagnoses revealed: {attack.disclosed}. The odds of HIV reach "
        f"{worst_odds(trial.data):.0%}. Detail lost: {trial.loss:.1%}."
    )


live(
    protect,
    l=ipywidgets.IntSlider(1, min=1, max=8),
    t=ipywidgets.FloatSlider(1, min=0.05, max=1, step=0.05),
)

# %% [markdown]
# ## 2. Unsorted matching: the order gives it away
# A colleague makes a table by hand: ages in wide bands, no postal codes. Its classes are large.
# They even sort it by class, to be safe.

# %%
band = (table["age"] // 20 * 20).map(lambda low: f"[{low}, {low + 19}]")
by_hand = table.assign(age=band, postal_code="*").sort_values(qi, kind="stable", ignore_index=True)
print(f"The smallest class has {by_hand.priv.audit(qi).k} people.")

# %% [markdown]
# But inside each class, the rows are still in order of admission, and the front desk has that list.
# The first woman under 20 on the list is the first in the table, and so on. Guess how many
# diagnoses that gets right.

# %%
order_attack(by_hand, patients, on=qi, seed=1)

# %% [markdown]
# All of them. The defence is free: shuffle the rows and drop the index. privnb does so for every
# release. Its classes here are small, so even luck often hits; the order adds nothing to that.

# %%
order_attack(release, patients, on=qi, seed=1)

# %% [markdown]
# ## 3. A complementary release: twice safe is not safe
# The hospital now sends a careful release, with k = 5 and l = 3, to a university. Later an insurer
# asks for one that also has occupations, and gets the same guarantee.

# %%
first = publish(5, l=3)
wider = [*qi, "occupation"]
second = patients[[*wider, "diagnosis"]].priv.anonymize(
    5, wider, sensitive="diagnosis", l=3, seed=2
)

# %% [markdown]
# A patient is in one crowd in the first and in another in the second. Their diagnosis must occur in
# both. Guess for how many that leaves just one diagnosis.

# %%
complementary_attack(first, second, patients, on=wider, sensitive="diagnosis", k=5)

# %% [markdown]
# Over a hundred, where either release alone revealed none. The defence is to go back to the raw
# table only once. Make any later release *from the first*, by dropping or blurring. It then tells
# nothing new, and the insurer goes without occupations.

# %%
derived = first.data.priv.suppress("postal_code", seed=1)
complementary_attack(first, derived, patients, on=qi, sensitive="diagnosis", k=5).to_frame()

# %% [markdown]
# ## What still leaks
# You control only your own releases. Another hospital may publish the same patients, and you cannot
# know all that a neighbour can rule out. Differential privacy is the guarantee that holds whatever
# else is known, and says how releases add up: see [lesson 20](20-differencing.ipynb).

# %% [markdown]
# ## Exercise
# `background=2` stands for an attacker who can rule out *any* two wrong diagnoses. What is the
# smallest l that stops them?

# %% [markdown]
# ### Answer
# l = 4: one value is true, two are ruled out, and one must be left to doubt.

# %%
for l in (2, 3, 4):
    attack = homogeneity_attack(publish(l=l), qi, "diagnosis", background=2)
    print(f"Diagnoses revealed at l = {l}: {attack.disclosed:,}")

# %% [markdown]
# ## Use your own data
# With `qi` left out, every column but the secret is protected. Attack on all of them.
# ```python
# raw = privnb.read("my_file.csv")
# mine = raw.priv.anonymize(5, sensitive="diagnosis", l=3)
# blurred = list(mine.data.columns.drop("diagnosis"))
# homogeneity_attack(mine, blurred, "diagnosis", background=1)
# ```
# If these people were in an earlier release, attack the two together before you save anything.
# ```python
# earlier = privnb.read("earlier_release.csv")
# complementary_attack(earlier, mine, raw, blurred, sensitive="diagnosis")
# ```

# %% [markdown]
# ## Papers
# - Sweeney (2002), "k-anonymity: a model for protecting privacy".
# - Machanavajjhala, Kifer, Gehrke and Venkitasubramaniam (2007), "l-diversity: privacy beyond
#   k-anonymity".
# - Li, Li and Venkatasubramanian (2007), "t-closeness: privacy beyond k-anonymity and l-diversity".
# - Ganta, Kasiviswanathan and Smith (2008), "Composition attacks and auxiliary information in data
#   privacy".
#
# **Next:** [14 Sparse ratings](14-sparse-ratings.ipynb), or [all the lessons](index.ipynb).

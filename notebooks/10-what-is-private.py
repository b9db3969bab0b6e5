# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What is private, and six ways to protect it
# A clinic scrambles the names in its records with a hash function and calls them anonymous. Emil
# Goldbeck's employer would like to know why he was away. You will undo the scrambling, see which
# columns matter, and try the six classic means of protection against one attack. Everyone here is
# generated.

# %%
import hashlib
import secrets
import warnings

import ipywidgets
import pandas as pd

import privnb
from privnb.widgets import Chart, live

everything = privnb.datasets.people(5_000, seed=1)
patients = everything[["name", "birth_date", "sex", "postal_code", "diagnosis"]]


def scramble(name):
    return hashlib.sha256(name.encode()).hexdigest()[:16]


published = patients.assign(name=patients["name"].map(scramble))
published.head(3)

# %% [markdown]
# A hash cannot be run backwards. But anyone can run it forwards.

# %%
published[published["name"] == scramble("Emil Goldbeck")]

# %% [markdown]
# Asthma. Guess how many names come back if we hash the town's whole voter list.

# %%
voters = privnb.datasets.voters(patients)
int(voters["name"].map(scramble).isin(published["name"]).sum())

# %% [markdown]
# Every patient who is on the list: 4,000 of 5,000.

# %% [markdown]
# ## Three kinds of column
# An **identifier** names a person by itself. A **quasi-identifier** is known to others, and names
# a person together with other such columns. A **sensitive** column is what people would not want
# known. What is private is the *link*: Emil's name is no secret, and nor is asthma. `roles` guesses
# the kind of each column.

# %%
patients.priv.roles()

# %% [markdown]
# ## 1. Pseudonymise
# A hash with a secret key cannot be tried out by others. The same key gives the same token in
# every table, so the clinic can still join its own files. Left to itself, privnb would also leave
# out the exact birth dates. This clinic insists on them, with `keep`.

# %%
tokens = patients.priv.pseudonymize("name", key=secrets.token_hex(32), keep="birth_date")
int(voters["name"].map(scramble).isin(tokens["name"]).sum())

# %% [markdown]
# No name comes back, so that attack is over. But the employer also knows Emil's birth date, sex and
# postal code. Here is a second attack, to use on everything that follows: find the one row that
# fits a patient, and read its diagnosis. Guess for what share of patients it gives the right one.

# %%
known = ["birth_date", "sex", "postal_code"]


def read_rightly(release):
    rows = privnb.table.linkage_attack(release, patients, on=known).matches
    right = release["diagnosis"].to_numpy()[rows] == patients["diagnosis"][rows.index]
    return right.sum() / len(patients)


print(f"{read_rightly(tokens):.1%}")

# %% [markdown]
# Nearly all. Pseudonyms protect the name and nothing else. The other five means go after the link.

# %% [markdown]
# ## 2. Suppress
# Leave something out: a column, some cells (with `where=`), or the rows that stand out (with `k=`).

# %%
table = patients.drop(columns="name")
suppressed = table.priv.suppress("birth_date", seed=1)
suppressed.head(3)

# %% [markdown]
# ## 3. Generalise
# Say something wider that is still true. [Lesson 15](15-surveys.ipynb) also merges categories and
# caps extremes.

# %%
generalized = table.priv.generalize(
    widths={"birth_date": "decade"}, prefixes={"postal_code": 3}, seed=2
)
generalized.head(3)

# %% [markdown]
# ## 4. Swap
# Deal the diagnoses out again among the rows. Every total stays exact, and no row need be true.

# %%
swapped = table.priv.swap("diagnosis", keep=known)
pd.DataFrame(
    {"true": table.value_counts("diagnosis"), "swapped": swapped.value_counts("diagnosis")}
).T

# %% [markdown]
# ## 5. Perturb
# Replace each diagnosis by a random one, some of the time, so that anyone can deny theirs. A
# smaller `eps` means more lies. The list of diagnoses must be public knowledge. The columns in
# `keep` get no protection. privnb warns of that, and here we mean it.

# %%
illnesses = ["asthma", "cancer", "depression", "diabetes", "flu", "fracture"]
illnesses += ["heart disease", "HIV", "hypertension"]


def perturb(eps):
    with warnings.catch_warnings(action="ignore", category=privnb.PrivnbWarning):
        return table.priv.perturb(eps, categories={"diagnosis": illnesses}, keep=known)


perturbed = perturb(eps=1)
perturbed.head(3)

# %% [markdown]
# Statistics offices use a milder form, PRAM: `table.priv.pram("diagnosis")` changes fewer values
# and keeps each diagnosis about as common as it was, but proves nothing.

# %% [markdown]
# ## 6. Split
# Publish two tables. One gives each row a group; the other lists each group's diagnoses, and not
# whose they are. `l=4` puts four different diagnoses in each. Here is the first group.

# %%
rows, diagnoses = table.priv.split("diagnosis", l=4, seed=3)
rows[rows["group"] == 1]

# %%
diagnoses[diagnoses["group"] == 1]

# %% [markdown]
# ## The attack again
# With the split tables, the attacker must pick one of the group's diagnoses. For scale, someone
# with no table at all who always says "hypertension" is right for 17% of patients. Guess which
# means leave the attacker above that.

# %%
picked = diagnoses.groupby("group").sample(random_state=1)
releases = {
    "pseudonymise": tokens,
    "suppress": suppressed,
    "generalise": generalized,
    "swap": swapped,
    "perturb": perturbed,
    "split": rows.merge(picked, on="group"),
}
scores = pd.Series({means: 100 * read_rightly(each) for means, each in releases.items()})


def draw_scores(ax):
    ax.bar_label(ax.barh(scores.index, scores), fmt="%.1f%%", padding=3)
    ax.set(title="Diagnoses read rightly", xticks=[], xlim=(0, 115))
    ax.invert_yaxis()


Chart(draw_scores, alt="The attack's success against each of the six means")

# %% [markdown]
# Suppressing and generalising leave nobody here with a row of their own, so this attack makes no
# guess at all. After swapping, the attacker does no better than a blind guess. Perturbing and
# splitting leave about one chance in four, and are the two that put a proven limit on what a row
# tells.

# %% [markdown]
# ## The cost
# Researchers want to see how heart disease rises with age. Swapping erased that link along with
# the attacker's.


# %%
def heart_chart(release):
    def draw(ax):
        for label, frame, marker in [("released", release, "o"), ("true", table, "x")]:
            decade = frame["birth_date"].dt.year.clip(1930) // 10 * 10
            share = (frame["diagnosis"] == "heart disease").groupby(decade).mean()
            ax.plot(100 * share, marker=marker, label=label)
        ax.set(xlabel="Decade of birth", ylabel="Heart disease (%)", ylim=(0, 45))
        ax.legend()

    return Chart(draw, alt="Heart disease by decade of birth, true and released")


heart_chart(swapped)

# %% [markdown]
# Perturbing lets you choose. Find the smallest `eps` at which the curve is still clear, and see
# what the attacker gets there. (Do this on generated data only: every move is a new release.)


# %%
def cost_of(eps):
    release = perturb(eps)
    return [f"The attacker reads {read_rightly(release):.0%} rightly.", heart_chart(release)]


live(cost_of, eps=ipywidgets.FloatSlider(1, min=0.25, max=6, step=0.25))

# %% [markdown]
# ## What still leaks
# Swapping, perturbing and splitting left the birth dates exact, so the employer still learns that
# Emil *was a patient*. At some clinics, that is the secret.

# %% [markdown]
# ## Exercise
# Can you swap diagnoses and keep the curve? Try `within=`.

# %% [markdown]
# ### Answer
# Swap only among people born in the same decade. The curve is then exact, and the
# attacker gains only what age alone would tell them.

# %%
by_decade = table.assign(decade=table["birth_date"].dt.year // 10)
heart_chart(by_decade.priv.swap("diagnosis", within="decade", keep=known))

# %% [markdown]
# ## Use your own data
# Check the guesses first: you know best what others know.
# ```python
# df = privnb.read("my_file.csv")
# df.priv.roles()
# ```
# Then count who is exposed.
# ```python
# df.priv.audit()
# ```

# %% [markdown]
# ## Papers
# - Dalenius and Reiss (1982), "Data-swapping: a technique for disclosure control".
# - Warner (1965), "Randomized response: a survey technique for eliminating evasive answer bias".
# - Xiao and Tao (2006), "Anatomy: simple and effective privacy preservation".
#
# **Next:** [11 Linkage](11-linkage.ipynb), or [all the lessons](index.ipynb).

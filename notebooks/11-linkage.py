# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Linkage: the names are gone. Who can still be found?
# In the 1990s, Massachusetts released its employees' hospital records without their names. Latanya
# Sweeney bought a voter list for twenty dollars and found the governor's. You will repeat her
# attack, see why it works so well, and find how much blurring stops it. Everyone here is generated.

# %%
import warnings

import ipywidgets
import pandas as pd

import privnb
from privnb.widgets import Chart, live

patients = privnb.datasets.people(5_000, seed=1)
published = patients[["birth_date", "sex", "postal_code", "occupation", "diagnosis"]]
voters = privnb.datasets.voters(patients)

mayor = voters[voters["name"] == "Dario Dundale"]
mayor

# %% [markdown]
# ## The attack
# Dario Dundale is our town's mayor. The voter list has his name and no illness; the hospital's
# table has illnesses and no names. They share three columns. Take them one at a time, and guess
# how many rows are left after each.

# %%
known = ["sex", "postal_code", "birth_date"]
for n in (1, 2, 3):
    print(f"{len(published.merge(mayor[known[:n]])):>5,} left, knowing {', '.join(known[:n])}")

# %%
mayor.merge(published, on=known)

# %% [markdown]
# ## How many are exposed?
# Was he unlucky? `linkage_attack` makes the same join for every voter. A row that could be
# someone's is a **candidate**; with exactly one, they are **singled out**.

# %%
attack = privnb.table.linkage_attack(published, voters, on=known)
attack

# %% [markdown]
# About half of the voters never went to the hospital, and match nothing. Of the matches, some could
# be strangers with a patient's birth date. We hold the truth, so we can check. Guess how many.

# %%
claimed = voters["name"][attack.matches.index].to_numpy()
int((claimed != patients["name"].to_numpy()[attack.matches]).sum())

# %% [markdown]
# Very few. The reason is arithmetic: there are far more combinations than people.

# %%
days = (published["birth_date"].max() - published["birth_date"].min()).days
print(
    f"{days * 2 * published['postal_code'].nunique():,} combinations for {len(published):,} people"
)

# %% [markdown]
# ## The defence: fewer combinations
# Publish only the year of birth. That leaves 365 times fewer combinations. Guess whether it is
# enough. From here on the attacker knows every patient, which is the safe thing to assume.


# %%
def blur(birth_date, digits):
    return published.priv.generalize(
        widths={"birth_date": birth_date}, prefixes={"postal_code": digits}, seed=1
    )


privnb.table.linkage_attack(blur("year", digits=5), patients, on=known)

# %% [markdown]
# More than a third are still alone. Blur the postal code too, and compare.

# %%
periods = ["day", "month", "year", "decade"]
alone = pd.DataFrame(
    {
        digits: [blur(period, digits).priv.audit(known).uniques for period in periods]
        for digits in (5, 3)
    },
    index=periods,
)


def draw_alone(ax):
    for digits, marker in [(5, "o"), (3, "s")]:
        ax.plot(alone[digits], marker=marker, label=f"{digits} digits of the postal code")
    ax.set(xlabel="Precision of the birth date", ylabel="Patients singled out")
    ax.legend()


Chart(draw_alone, alt="Fewer are singled out as dates and codes are blurred")

# %% [markdown]
# Each step also takes something from the researchers, who can tell fewer groups apart. Find the
# finest table in which under 50 patients are singled out.


# %%
def exposure(birth_date, digits):
    audit = blur(birth_date, digits).priv.audit(known)
    return f"Singled out: {audit.uniques:,}. Groups left for researchers: {audit.classes:,}."


live(
    exposure,
    birth_date=ipywidgets.SelectionSlider(options=periods, value="year"),
    digits=ipywidgets.IntSlider(5, min=2, max=5),
)

# %% [markdown]
# ## The attack again
# With the year and three digits, only a few stand out. Leave out the rows of every group smaller
# than five. privnb says in a warning what that cost.

# %%
with warnings.catch_warnings(record=True, action="always") as said:
    release = blur("year", digits=3).priv.suppress(
        k=5, qi=known, sensitive="diagnosis", keep="occupation", seed=1
    )
print(said[-1].message)

# %%
privnb.table.linkage_attack(release, patients, on=known)

# %% [markdown]
# ## What still leaks
# privnb would have left out `occupation`, but we told it to `keep` that as it was. A neighbour
# knows it too. Guess how many they can single out in our "safe" release.

# %%
privnb.table.linkage_attack(release, patients, on=[*known, "occupation"]).singled_out

# %% [markdown]
# More than a thousand. Protection holds only against the columns that you thought of. When in
# doubt, count a column as known.

# %% [markdown]
# ## Exercise
# Whose rows were left out? Those patients have no candidate. Compare the over-85s with the rest.

# %% [markdown]
# ### Answer
# Suppression falls on small groups, here the very old.

# %%
gone = privnb.table.linkage_attack(release, patients, on=known).candidates == 0
old = patients["age"] > 85
print(f"{gone[old].mean():.0%} of the over-85s are gone, and {gone[~old].mean():.0%} of the rest.")

# %% [markdown]
# ## Use your own data
# Attack your release with your own raw table, on every column that they share except the secret.
# ```python
# raw, mine = privnb.read("my_file.csv"), privnb.read("release.csv")
# shared = [column for column in mine if column in raw and column != "diagnosis"]
# privnb.table.linkage_attack(mine, raw, on=shared)
# ```

# %% [markdown]
# ## Papers
# - Sweeney (2000), "Simple demographics often identify people uniquely".
# - Sweeney (2002), "k-anonymity: a model for protecting privacy".
# - Golle (2006), "Revisiting the uniqueness of simple demographics in the US population".
#
# **Next:** [12 k-anonymity](12-k-anonymity.ipynb), or [all the lessons](index.ipynb).

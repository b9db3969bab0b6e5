# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The small cells are hidden. Can you get them back?
# A hospital's yearly report counts its patients by diagnosis and age, and adds up their bills. Like
# many publishers, it hides every cell of fewer than five people. Your colleague Mara, who is under
# 35, was treated there for cancer. In fifteen minutes you will work out her bill, publish a table
# from which nobody can, and compare that with adding noise. All 600 patients are generated.

# %%
import tempfile
from pathlib import Path

import ipywidgets
import pandas as pd

import privnb
from privnb.table import crosstab_attack
from privnb.widgets import live

people = privnb.datasets.people(600, seed=1)
ages = ["18-34", "35-49", "50-64", "65-79", "80+"]
patients = people.assign(age=pd.cut(people["age"], [17, 34, 49, 64, 79, 120], labels=ages))
by = ["diagnosis", "age"]

cells = [patients[column] for column in by]
totals = {"margins": True, "margins_name": "Total"}
counts = pd.crosstab(*cells, **totals)
small = (counts > 0) & (counts < 5)

published = counts.astype(object).mask(small, "<5")
published

# %% [markdown]
# ## The attack
# Mara's cell is hidden. But the rest of her row is there, and so is its total. Work it out in your
# head before you run this.


# %%
def youngest_with_cancer(table):
    return int(table.loc["cancer", "Total"] - table.loc["cancer", ages[1:]].sum())


youngest_with_cancer(published)

# %% [markdown]
# One patient, so it is Mara, and whatever the report says of that cell, it says of her. The next
# page has the bills, with the same cells hidden.

# %%
sums = pd.crosstab(*cells, values=patients["cost"], aggfunc="sum", **totals)
bills = sums.fillna(0).astype(int).astype(object).mask(small, "hidden")
bills.loc[["cancer"]]

# %%
mara = patients.query("diagnosis == 'cancer' and age == '18-34'")
print(f"By subtraction: {youngest_with_cancer(bills):,}")
print(f"Her real bill:  {mara['cost'].item():,}")

# %% [markdown]
# ## How many are exposed?
# `crosstab_attack` sees only what was published. For each hidden cell, it finds the least and the
# most that would fit all the totals. Guess how many of the eight hidden counts it gets exactly.

# %%
attack = crosstab_attack(published, by)
attack

# %%
attack.intervals[[*by, "low", "high", "how"]]

# %% [markdown]
# All eight. The youngest with HIV look safe, with other hidden cells in both their row and their
# column. But once Mara's cell is known, theirs is the last in its column: a **chain**.

# %% [markdown]
# ## The defence
# The small cells are called **primary**. To protect them, some harmless cells must be hidden too,
# and those are **secondary**. `crosstab` looks for the fewest that will do, and gives both kinds
# the same mark. `values` adds the bills. Guess how many cells must go, besides the eight.

# %%
safe = patients.priv.crosstab(by, values="cost")
safe

# %% [markdown]
# Every figure that you see is true. Mara's cell is no longer the only gap in its row, and a reader
# cannot tell how the missing patients, or their bills, are shared among the gaps.

# %% [markdown]
# ## The attack again
# Save the table, and attack the file as a reader would get it.

# %%
with tempfile.TemporaryDirectory() as folder:
    safe.save(Path(folder, "report.csv"))
    again = crosstab_attack(Path(folder, "report.csv"), by)
again

# %%
again.intervals.query("diagnosis == 'cancer'")[[*by, "low", "high", "sum_low", "sum_high"]]

# %% [markdown]
# Nothing comes back. Mara may be alone in her cell or one of five or more, and the sum of its bills
# may be anything in a wide range. The note is about a patient who knows that they are alone in
# their cell. `crosstab` allows for that too: they cannot work out anyone else's *small* cell.

# %% [markdown]
# ## The cost
# Hidden cells are lost to honest readers too. Raise the threshold, and watch the table empty. We
# can try many only because the patients are generated: publish two, and each fills the other's
# gaps.


# %%
def hide(threshold):
    trial = patients.priv.crosstab(by, threshold=threshold)
    (wide,) = trial.tables.values()
    return [f"{trial.primary} cells are small, and {trial.hidden} of 60 are hidden.", wide]


live(hide, threshold=ipywidgets.SelectionSlider(options=[3, 5, 10, 15], value=5))

# %% [markdown]
# ## Or add noise
# The [last lesson](20-differencing.ipynb) hid no cell, and added noise to every count. Here is the
# same table made that way, at eps 1. Yours will differ, as this noise cannot be seeded.

# %%
illnesses = "asthma,cancer,depression,diabetes,flu,fracture,heart disease,HIV,hypertension"
keys = {"diagnosis": illnesses.split(","), "age": ages}


def with_noise(rows):
    answer = rows.priv.laplace(1.0, "count", by=by, keys=keys)
    return answer.set_index(by)["estimate"].unstack().astype(int)


noisy = with_noise(patients)
noisy

# %%
errors = (noisy - counts.loc[noisy.index, ages]).abs().stack()
print(f"{(errors > 0).sum()} of {len(errors)} counts are wrong, by at most {errors.max()}.")

# %% [markdown]
# There are no gaps, and the large counts are good enough for most uses. But no figure can be taken
# as exact, and a 1 may be a 0 or a 3. That is the protection, and also why noise does not meet a
# rule that says "show no count under five".

# %% [markdown]
# ## What still leaks
# Hiding cells protects one publication, and knows nothing of the next. A man of 70 is admitted,
# and the hospital updates its table, with the same care. Guess whether his diagnosis is safe.

# %%
admitted = pd.DataFrame({"diagnosis": ["diabetes"], "age": ["65-79"], "cost": [2_500]})
updated = pd.concat([patients[[*by, "cost"]], admitted], ignore_index=True)


def counts_in(table):
    return table.data.set_index(by)["count"].unstack()


changes = {
    "cells hidden": counts_in(updated.priv.crosstab(by, values="cost")) - counts_in(safe),
    "noise added": with_noise(updated) - noisy,
}
pd.DataFrame({way: each["65-79"] for way, each in changes.items()}).dropna().astype(int)

# %% [markdown]
# These are the changes that show in his age group. With true figures one count rose, so he has
# diabetes: differencing again. With noise, counts move whether or not anyone came. Zeros speak,
# too: the true table says that no patient of 80 or more has HIV.
#
# | | Hide cells | Add noise |
# |---|---|---|
# | The figures | True, with gaps | All there, and a little off |
# | Meets a rule of "none under five" | Yes | No |
# | A second publication | Can undo the first | Spends more of a [budget](23-budget.ipynb) |
# | Choose it for | One report, with exact totals | Updates, dashboards and many tables |

# %% [markdown]
# ## Exercise
# An editor finds the stars unhelpful, and puts `<5` back in the cells that really are small. The
# same cells stay hidden. Does it matter?

# %% [markdown]
# ### Answer

# %%
stars = counts_in(safe).astype(object).fillna("*").loc[counts.index, counts.columns]
edited = crosstab_attack(stars.mask(small, "<5"), by, marks={"*": (5, None)})
edited.intervals.query("low == high")[[*by, "low", "high"]]

# %% [markdown]
# It does. A reader now knows that `<5` is at most four, and can guess that a star is at least five,
# which is what `marks` says. That pins these cells down. Publish the table just as it is saved.

# %% [markdown]
# ## Use your own data
# Ask for all the tables of a report in one call, so that none gives back another's cells. Put
# numbers in bands first. `person` is the column that says whose row it is, or `False` if nobody has
# two rows.
# ```python
# df = privnb.read("my_file.csv")
# banded = df.assign(age=pd.cut(df["age"], [0, 40, 65, 120], right=False))
# mine = banded.priv.crosstab([["diagnosis", "age"], ["diagnosis", "sex"]], person="patient_id")
# mine.save("tables.xlsx")
# crosstab_attack("tables.xlsx")
# ```
# The last line also works on a table that was made some other way, such as last year's.

# %% [markdown]
# ## Papers
# - Cox (1980), "Suppression methodology and statistical disclosure control".
# - Fischetti and Salazar (2000), "Models and algorithms for optimizing cell suppression in tabular
#   data with linear constraints".
#
# **Next:** [21 Reconstruction](21-reconstruction.ipynb), or [all the lessons](index.ipynb).

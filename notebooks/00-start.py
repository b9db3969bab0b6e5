# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Start here: can this table be shared?
# A hospital wants to give its records to researchers, so it deletes the names. In ten minutes you
# will see who is still exposed, read one patient's diagnosis, make a release that stops you, and
# publish an average safely. Then you will do the same for a file of your own.
#
# Run each cell with **Shift+Enter**. Everyone here is generated: none of them exists.
#
# > **On Binder, use invented data only.** It is a public machine. For real data, install privnb
# > on your own computer, where nothing that it does reaches the network.

# %%
import ipywidgets

import privnb  # gives every DataFrame a .priv
from privnb.widgets import live

patients = privnb.datasets.people(5_000, seed=1)
published = patients[["birth_date", "sex", "postal_code", "diagnosis", "cost"]]
published.head()

# %% [markdown]
# ## 1. Audit: who is exposed?
# Neighbours and employers know a person's birth date, sex and postal code. Columns like these are
# called **quasi-identifiers** (`qi` for short). The ones to keep secret are **sensitive**. Guess
# how many of the 5,000 share all three with nobody else.

# %%
known = ["birth_date", "sex", "postal_code"]
published.priv.audit(known, sensitive=["diagnosis", "cost"])

# %% [markdown]
# Nearly everyone. Every report opens with its finding, and that line is all you need for now. In
# the rest, a **class** is a group of people who look the same, and a person's **risk** is the
# chance of picking their row out of their class. Later lessons explain l and t.

# %% [markdown]
# ## 2. Attack: find one patient
# The town's voter list is public, and has the same three columns beside each name. What is Ines
# Coldcroft being treated for?

# %%
voters = privnb.datasets.voters(patients)
ines = voters[voters["name"] == "Ines Coldcroft"]
ines.merge(published, on=known)

# %% [markdown]
# Heart disease, and the whole attack was a join. Now try it on every voter. A row that could be
# theirs is called a **candidate**.

# %%
privnb.table.linkage_attack(published, voters, on=known)

# %% [markdown]
# About half of the voters have exactly one candidate. Nearly all the others were never patients.

# %% [markdown]
# ## 3. Defend: hide everyone in a crowd
# A table is **k-anonymous** if everyone looks the same as at least k - 1 others. `anonymize`
# widens values into ranges and sets until that is so, and checks the result before it returns.
# (`seed` makes the lesson repeat. Leave it out of a real release.)

# %%
release = published.priv.anonymize(5, known, sensitive=["diagnosis", "cost"], seed=1)
release.data.head()

# %% [markdown]
# `[a, b]` means anything from a to b, and `{a, b}` means one of those. Ranges end on round dates,
# so their ends give no birthday away. The rows are shuffled too. (For plain dates and numbers that
# a regression can use, add `output="typed"`: [lesson 12](12-k-anonymity.ipynb) shows how.)
#
# A larger k is safer and blurs more. **Loss** (the report calls this measure gcp) runs from 0, for
# the exact table, to 1, for one with nothing left in those three columns.

# %%
published.priv.tradeoff([2, 5, 10, 20, 50], known)

# %% [markdown]
# Move the slider. How large can k be before a tenth of the detail is gone?


# %%
def crowd_and_cost(k):
    trial = published.priv.anonymize(k, known, sensitive=["diagnosis", "cost"])
    rows = privnb.table.linkage_attack(trial, ines, on=known).fewest_candidates
    lost = trial.loss_by_column.map("{:.1%}".format).rename("detail lost")
    return [f"At k = {k}, Ines's row is one of {rows}. Detail lost: {trial.loss:.1%}.", lost]


live(crowd_and_cost, k=ipywidgets.IntSlider(5, min=1, max=100))

# %% [markdown]
# ## 4. Attack again
# The same voter list, against the release with k = 5. Guess how many are singled out now.

# %%
privnb.table.linkage_attack(release, voters, on=known)

# %% [markdown]
# Nobody. But a crowd is no help if all of it has the same diagnosis. The next cell counts the
# patients to whom that happens; [a later lesson](13-attacks-on-k-anonymity.ipynb) has the remedy.

# %%
alike = privnb.table.homogeneity_attack(release, known, "diagnosis")
print(f"Diagnoses that can still be read: {alike.disclosed}")

# %% [markdown]
# ## 5. Or publish only the answer
# Often the researchers need a number and no rows at all. **Differential privacy** adds just enough
# noise that the answer would be about the same with or without any one patient. `laplace` is the
# usual way to add it. Its setting `eps` (epsilon) is how much privacy the answer spends: smaller is
# more private, and noisier. `bounds` says what range a cost can have: take it from what you know,
# never from the data.

# %%
published.priv.laplace(eps=1, stat="mean", columns="cost", bounds={"cost": (0, 50_000)}).round()

# %%
round(published["cost"].mean())  # the exact mean, for comparison

# %% [markdown]
# The noise is small beside the mean, and `low` to `high` covers it 19 times in 20. Each run draws
# new noise and spends `eps` again, so ask once.

# %% [markdown]
# ## Exercise
# Suppose that others also know each patient's occupation. Add it to the table and to the
# quasi-identifiers. Does k = 5 then cost more or less?

# %% [markdown]
# ### Answer
# More, since a crowd must now agree in four columns.

# %%
wider = patients[[*known, "occupation"]].priv.anonymize(5)
print(f"Loss rises from {release.loss:.1%} to {wider.loss:.1%}.")

# %% [markdown]
# ## Use your own data
# Put the path of a CSV, Excel or Parquet file below. With no arguments, `audit` sets aside
# identifiers such as names, assumes that others may know all the rest, and gives the next line to
# type.

# %%
path = None  # such as "survey.csv"

df = privnb.read(path) if path else patients
df.priv.audit()

# %% [markdown]
# Then write a release, in which every column is blurred or left out:
# ```python
# df.priv.anonymize(5).save("release.csv")
# ```
#
# - If the file is for analysis, add `output="typed"`. `df.priv.compare` says what changed.
# - `df.priv.explore()` opens a workbench with all of this on one screen. It also saves a
#   [dossier](82-sign-off.ipynb) for whoever must approve the release.
# - For a folder of linked tables, see [lesson 80](80-studies.ipynb).
# - If people have several rows, privnb finds their id and says so. `person=` names another.
# - Outputs are saved in the notebook. Clear them before you share it.

# %% [markdown]
# ## Papers
# - Sweeney (2002), "k-anonymity: a model for protecting privacy".
# - Dwork, McSherry, Nissim and Smith (2006), "Calibrating noise to sensitivity in private data
#   analysis".
#
# **Next:** [10 What is private](10-what-is-private.ipynb), or [all the lessons](index.ipynb).

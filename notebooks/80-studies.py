# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Linked tables: each looks harmless. What does a join show?
# A hospital sends a university three tables every month: patients, visits and diagnoses. It takes
# out the names, and no table has both a birth date and an illness. You will read your neighbour
# Nora's history, release the tables so that they still join, and see how next month's extract can
# undo that. The hospital and everyone in it are generated.

# %%
import secrets
import tempfile
import warnings
from pathlib import Path

import ipywidgets
import pandas as pd

import privnb
from privnb.widgets import live

extract = privnb.datasets.hospital(1_000)
by_hand = {
    "patients": extract["patients"].drop(columns=["name", "phone"]),
    "visits": extract["visits"].drop(columns="note"),
    "diagnoses": extract["diagnoses"],
}
for name, table in by_hand.items():
    print(f"{name}: {', '.join(table)}")

# %% [markdown]
# ## The attack
# You know Nora's **traits**: her birth date, sex and postal code. They lead to her id, the id to
# her visits, and the visits to what was found at each.

# %%
traits = ["birth_date", "sex", "postal_code"]
nora = extract["patients"].query("name == 'Nora Redhill'")


def history(patients, tables):
    return patients.merge(tables["visits"]).merge(tables["diagnoses"])


found = history(by_hand["patients"].merge(nora[traits]), by_hand)
found.loc[found["description"].str.contains("tumour"), ["patient_id", "admitted", "description"]]

# %% [markdown]
# Two tumours, with their dates, and the attack was three joins.

# %% [markdown]
# ## How many are exposed?
# A `Study` takes the tables together. It works out how they join, and which one holds the people.

# %%
study = privnb.Study(extract)
study

# %% [markdown]
# It also guesses each column's role, which decides what a release does to it. Check these on your
# own data: a trait that is taken for something else is not hidden in a crowd.
#
# Guess how many of the 1,000 patients can be found as Nora was.

# %%
study.audit()

# %% [markdown]
# ## The defence
# `anonymize` needs a k and a **secret key**. From that it makes a token for each id, and a
# number of weeks by which to move each person's dates. Whoever has it can undo both, so never
# print it or type it into a notebook. This one is made at random and lost with the kernel.

# %%
key = secrets.token_hex(32)
january = study.anonymize(5, key)
january

# %%
january.tables["patients"].head(3)

# %% [markdown]
# Everyone shares their traits with at least four others, as in
# [lesson 12](12-k-anonymity.ipynb). `save` writes a new folder, with a note for the recipient and
# no secret key.

# %%
with tempfile.TemporaryDirectory() as folder:
    shared = Path(folder, "shared-january")
    january.save(shared)
    print(*sorted(file.relative_to(shared) for file in shared.rglob("*.*")), sep="\n")

# %% [markdown]
# ## The cost
# The university studies how long people stay, and with what. That takes all three tables, and two
# dates that have both been moved. Guess how far its answer is out.


# %%
def hours_in_hospital(tables):
    rows = history(tables["patients"], tables)
    hours = (rows["discharged"] - rows["admitted"]) / pd.Timedelta(hours=1)
    return hours.groupby(rows["description"]).mean()[["chest pain", "eye injury", "knee swelling"]]


pd.DataFrame({"raw": hours_in_hospital(extract), "released": hours_in_hospital(january.tables)})

# %% [markdown]
# Not at all: joins and intervals are exact. What is lost is exact ages and places, rare diagnoses,
# and the calendar. Nobody can study winter flu in this release.

# %% [markdown]
# ## The attack again
# Look for Nora by her traits, and then for everyone.

# %%
hers = privnb.table.linkage_attack(january.tables["patients"], nora, on=traits)
print(f"Nora is one of {hers.fewest_candidates} patients.")
privnb.table.linkage_attack(january.tables["patients"], extract["patients"], on=traits)

# %% [markdown]
# That attack is over. But suppose that Nora once showed you a hospital bill. Guess how many visits
# cost just that much.

# %%
bill = found["cost"].max()
billed = january.tables["visits"].query("cost == @bill")
print(f"Visits that cost {bill:,.2f}: {len(billed)}.")
print(f"Diagnoses under that token: {len(history(billed[['patient_id']], january.tables))}.")

# %% [markdown]
# One, and its token opens her whole history. **Traits can hide in a crowd, but histories cannot**,
# as with [film ratings](14-sparse-ratings.ipynb). It need not be a bill: a few **events**, such as
# a knee injury or a night in intensive care, will do. See whether a larger k makes up for them.


# %%
def singled_out(events_known, k):
    audit = privnb.Study(study.anonymize(k, key).tables).audit(knows=events_known)
    return (
        f"Of {audit.people:,} patients, {audit.by_traits:,} are singled out by their traits, "
        f"and {audit.by_events:,} by someone who also knows {events_known} of their events."
    )


live(
    singled_out,
    events_known=ipywidgets.IntSlider(2, min=1, max=6),
    k=ipywidgets.SelectionSlider(options=[2, 5, 10, 20, 50], value=5),
)

# %% [markdown]
# It helps, until the attacker learns a few more events. So this is a release for a partner who
# has agreed not to look for anyone, and not for the public.

# %% [markdown]
# ## Next month
# In February a few patients have come and a few have gone. The hospital runs the same line again,
# with the same secret key, so that the university can follow each token. Both releases are
# 5-anonymous. Guess how many people have fewer than four look-alikes once the two are joined.

# %%
later = privnb.Study(privnb.datasets.hospital(1_000, month=1))
afresh = later.anonymize(5, key)


def crowds(first, second):
    """For each token in both releases, count those who have its labels in both."""
    both = first.tables["patients"].merge(second.tables["patients"], on="patient_id")
    sizes = both.groupby(list(both.columns.drop("patient_id")), observed=True).transform("size")
    return (
        f"In a crowd under 5: {sum(sizes < 5)} of {len(both):,} people. Alone: {sum(sizes == 1)}."
    )


print(crowds(january, afresh))

# %% [markdown]
# The crowds were drawn anew, and a person must be in both of theirs. So `save` would refuse to put
# this release beside January's. With `previous`, those who return keep their labels, and newcomers
# form crowds of their own.

# %%
with warnings.catch_warnings(action="ignore", category=privnb.PrivnbWarning):  # the report says it
    february = later.anonymize(5, key, previous=january)
print(crowds(january, february))
february

# %% [markdown]
# There is a price. When someone leaves a crowd of just five, the other four can no longer be shown.
# The report counts any such people as **withheld**.

# %% [markdown]
# ## What still leaks
# Histories, as you saw. Also, one true date gives away how far all of a person's dates were moved,
# and whoever knows that Nora left in February can look among the few tokens that went.

# %% [markdown]
# ## Exercise
# Carry on to June, each month from the one before. What happens to the number who are withheld?

# %% [markdown]
# ### Answer
# It grows, since each month's leavers break more crowds. Look at this before you promise anyone a
# long series.

# %%
latest = february
with warnings.catch_warnings(action="ignore", category=privnb.PrivnbWarning):
    for month, called in enumerate(["March", "April", "May", "June"], start=2):
        tables = privnb.datasets.hospital(1_000, month=month)
        latest = privnb.Study(tables).anonymize(5, key, previous=latest)
        print(f"{called}: {latest.people:,} released, and {latest.turnover.withheld} withheld.")

# %% [markdown]
# ## Use your own data
# Put the tables in one folder, and check the roles. To correct one, give `Study` a line such as
# `roles={"visits": {"job": "trait"}}`.
# ```python
# my_study = privnb.Study("extract")
# my_study.roles()
# ```
# Make a secret key once, in a terminal, with
# `python -c "import secrets; print(secrets.token_hex(32))"`,
# and keep it in a password manager. `getpass` asks for it, and leaves no copy in the notebook.
# ```python
# import getpass
#
# mine = my_study.anonymize(5, getpass.getpass("Secret key: "))
# mine.save("shared-january")
# mine
# ```
# Keep that folder. Next month, continue from it, and save beside it.
# ```python
# next_study = privnb.Study("next-extract")
# next_one = next_study.anonymize(5, getpass.getpass("Secret key: "), previous="shared-january")
# next_one.save("shared-february")
# next_one
# ```
# [Lesson 82](82-sign-off.ipynb) does all this on one screen, and with one command.
# The doctors' notes were dropped. If the recipient needs them, read
# [the next lesson](81-notes.ipynb) first.

# %% [markdown]
# ## Papers
# - Loukides, Denny and Malin (2010), "The disclosure of diagnosis codes can breach research
#   participants' privacy".
# - Hripcsak, Mirhaji, Low and Malin (2016), "Preserving temporal relations in clinical data while
#   maintaining privacy".
# - Xiao and Tao (2007), "m-invariance: towards privacy preserving re-publication of dynamic
#   datasets".
#
# **Next:** [81 Notes](81-notes.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What if the table does not fit in memory?
# A health service keeps its records in one file for each year, too many to load at once. An
# engineer plans to anonymise each file by itself. In ten minutes you will see what that gets wrong,
# and then audit, release and query all the files as one table with Dask. The files here are small,
# so that the lesson runs anywhere, and everyone in them is generated. You need privnb's optional
# `dask` extra.

# %%
import ipywidgets
import pandas as pd

import privnb
from privnb.widgets import Chart, live

patients = privnb.datasets.people(3_000, seed=1)
visits = patients.sample(6_000, replace=True, random_state=1).reset_index(names="patient")
visits = visits[["patient", "age", "sex", "postal_code", "cost"]]
known = ["age", "sex", "postal_code"]
years = [visits[start : start + 2_000] for start in (0, 2_000, 4_000)]

# %% [markdown]
# ## The attack: count each file alone, and then together
# A patient can have visits in several years. The engineer adds up how many patients each file has
# of each age, sex and postal code, and calls a group safe if the total is 3 or more.
#
# Guess: how many of those "safe" groups are really one single person?

# %%
added_up = (
    pd.concat(year.groupby(known)["patient"].nunique() for year in years).groupby(known).sum()
)
truth = visits.groupby(known)["patient"].nunique()
safe = added_up >= 3
print(f"{(safe & (truth == 1)).sum()} of {safe.sum():,} such groups are one person.")

# %% [markdown]
# Each of those is a patient who came every year, hiding behind their own visits. Anyone who knows
# their age, sex and postal code finds them. Counts of rows add up over files; counts of *people*
# do not.

# %% [markdown]
# ## One table, in partitions
# Dask treats many pandas frames, its **partitions**, as one table and works on a few at a time.
# `import privnb.dask` gives it the `.priv` that you know.

# %%
import dask.dataframe as dd

import privnb.dask

table = dd.from_pandas(visits, npartitions=3)
audit = table.priv.audit(known, person="patient", k=3)
audit

# %% [markdown]
# More than half of the patients are unique. (The chart counts rows, which are visits.)

# %% [markdown]
# ## The defence, and the attack again
# `kanon` [hides everyone in a crowd](12-k-anonymity.ipynb), here of three. It searches and checks
# straight away, but hands back a lazy frame: the rows are made when you compute or save it. To
# repeat the attack we keep a copy of the patient number, which a real release must never have.

# %%
traced = table.assign(traced=table["patient"])
release = traced.priv.kanon(3, known, person="patient", keep="traced").compute()
print("People in the smallest group:", release.groupby(known)["traced"].nunique().min())

# %% [markdown]
# The smallest group now has three different people, wherever their rows were stored.
#
# Guess: if the same rows are cut into 12 partitions, does the audit change?


# %%
def uniques(partitions):
    cut = dd.from_pandas(visits, npartitions=partitions)
    audits = [part.compute().priv.audit(known, person="patient") for part in cut.partitions]
    return {
        "as one table": cut.priv.audit(known, person="patient").uniques,
        "file by file, added up": sum(each.uniques for each in audits),
    }


counts = pd.DataFrame({n: uniques(n) for n in (1, 3, 6, 12)}).T
Chart(
    lambda ax: counts.plot(
        ax=ax, style=["o-", "s--"], xlabel="Partitions", ylabel="Unique people", ylim=(0, None)
    ),
    alt="The audit of the whole table is level, while the sum over files rises",
)

# %% [markdown]
# The audit stays put, while the sum over separate files drifts further from the truth. Try any
# other number.


# %%
def audited(partitions):
    whole, by_file = uniques(partitions).values()
    return f"Unique people: {whole:,} as one table, and {by_file:,} file by file."


live(audited, partitions=ipywidgets.IntSlider(3, min=1, max=12))

# %% [markdown]
# ## Statistics, and what they cost
# A [private mean](22-laplace.ipynb) works as it does in pandas. Dask's **workers**, the threads or
# processes that hold the partitions, add up the values. Noise is drawn once, here in the notebook,
# so a worker that fails and tries again cannot spend your budget twice.

# %%
budget = privnb.Budget(2.0)
table.priv.laplace(
    1.0, "mean", bounds={"cost": (0, 20_000)}, person="patient", max_rows=3, budget=budget
).round()

# %% [markdown]
# ## What still leaks
# Dask changes where the work runs, and nothing about the guarantee: `cost` was released as it is,
# and a patient with many visits still has many rows. The workers see raw rows and may write them to
# their disks, so the cluster must be as trusted as your own machine.
#
# At a billion rows, the limits are the shuffle, which sends every released row through the workers'
# disks, and skew: one enormous group of look-alikes has to fit on one worker.

# %% [markdown]
# ## Exercise
# privnb would have found `patient` by itself. Pass `person=False` instead. Will the audit find more
# unique people, or fewer?

# %% [markdown]
# ### Answer
# Fewer: each visit now counts as a person, so patients hide behind their own rows.

# %%
print("Unique by rows:", table.priv.audit(known, person=False).uniques)
print("Unique by people:", audit.uniques)

# %% [markdown]
# ## Use your own data
# Without a client, as above, Dask uses threads of this kernel. For large files, start worker
# processes, or give `Client` the address of your cluster. Name only the secret and the person:
# every other column is then blurred or dropped.
#
# ```python
# from distributed import Client
#
# with Client(n_workers=2, threads_per_worker=1, memory_limit="2GB", dashboard_address=None):
#     records = dd.read_parquet("records/")
#     mine = records.priv.kanon(5, sensitive="diagnosis", l=2, person="patient_id")
#     mine.to_parquet("release/", write_index=False)
# ```

# %% [markdown]
# ## Papers
# - Rocklin (2015), "Dask: parallel computation with blocked algorithms and task scheduling".
# - LeFevre, DeWitt and Ramakrishnan (2006), "Mondrian multidimensional k-anonymity".
#
# **Next:** [80 Linked tables](80-studies.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # k-anonymity: how to hide everyone in a crowd
# A clinic has replaced birth dates by ages, and thinks that is enough. You know that your
# neighbour Ines is 85, and her postal code. You will find her, make a table in which you cannot,
# and weigh what that costs. Everyone here is generated.

# %%
import ipywidgets
import pandas as pd

import privnb
from privnb.widgets import live

patients = privnb.datasets.people(5_000, seed=1)
qi = ["age", "sex", "postal_code"]  # the quasi-identifiers: what others know
table = patients[[*qi, "diagnosis"]]

ines = patients.loc[patients["name"] == "Ines Coldcroft", qi]
table.merge(ines)

# %% [markdown]
# ## How many are exposed?
# The rows that agree in all the quasi-identifiers form a **class**. Ines's has one member. A table
# is **k-anonymous** if its smallest class has k people. Guess how many patients are in a class of
# fewer than five.

# %%
table.priv.audit(qi, sensitive="diagnosis")

# %% [markdown]
# About nine in ten.

# %% [markdown]
# ## The defence
# Start with eight patients, to see it work. `kanon` cuts the table in two where that loses least,
# and cuts the parts again, for as long as each keeps k people. Each part is then described by its
# own range or set. The method is called Mondrian.

# %%
table.head(8).sort_values("age")

# %%
table.head(8).priv.kanon(2, qi, sensitive="diagnosis", seed=1).sort_values(qi)

# %% [markdown]
# Nothing in it is false, the diagnoses are untouched, and every row has a twin. (Do you see
# what the three men, and the two oldest women, still give away? That is the next lesson.) Now all
# 5,000, with k = 5. `anonymize` does what `kanon` does, and returns a report with the rows in its
# `.data`.

# %%
release = table.priv.anonymize(5, qi, sensitive="diagnosis", seed=1)
release

# %% [markdown]
# Do not take its word. The smallest class, by plain pandas:

# %%
int(release.data.groupby(qi, dropna=False).size().min())

# %% [markdown]
# ## The attack again
# Look up every patient, as you did Ines.

# %%
privnb.table.linkage_attack(release, patients, on=qi)

# %% [markdown]
# ## The cost
# **Loss** (gcp in the reports) is the average share of a column's range that a label covers. Guess:
# does going from k = 5 to k = 50 cost ten times as much?

# %%
table.priv.tradeoff([2, 5, 10, 20, 50, 100], qi, sensitive="diagnosis")

# %% [markdown]
# It costs less than that, and the first steps buy the most safety. There is a second method:
# `"lattice"` gives a whole column one set of bands, such as ten-year ages. That is easier to
# tabulate, and loses more. Compare the two.


# %%
def cost(k, method):
    trial = table.priv.anonymize(k, qi, sensitive="diagnosis", method=method, seed=1)
    return [f"{trial.after.classes:,} classes, and a loss of {trial.loss:.1%}.", trial.data.head(5)]


live(
    cost,
    k=ipywidgets.IntSlider(5, min=2, max=100),
    method=ipywidgets.Dropdown(options=["mondrian", "lattice"]),
)

# %% [markdown]
# ## A release that can be analysed
# A label such as `[50, 52]` is true, but it is text, and no regression can use it. With
# `output="typed"` the classes are the same, and each gets one value of the column's own type: its
# mean age, and one of its postal codes. Choose this if the recipient will compute with the file.

# %%
bills = patients[[*qi, "cost"]]
typed = bills.priv.anonymize(5, qi, sensitive="cost", output="typed", seed=1)
typed.data.head()

# %% [markdown]
# A row's age need no longer be its patient's own. Does that change what a researcher finds?
# `compare` fits the same model to both tables. [Lesson 15](15-surveys.ipynb) takes this further.

# %%
bills.priv.compare(typed, "np.log(cost) ~ age + sex")

# %% [markdown]
# ## Count people, not rows
# Suppose that each row is a visit, and Ines came five times. Her class has five rows, all hers.
# privnb looks for the column that tells people apart, and counts by it. `person=` names that
# column yourself, and `person=False` counts rows.

# %%
visits = pd.DataFrame({"patient": ["Ines"] * 5 + [*"ABCDE"], "age": [85] * 5 + [40] * 5})
{
    "k, by rows": visits.priv.audit("age", person=False).k,
    "k, by people": visits.priv.audit("age").k,
}

# %% [markdown]
# ## A label can leak too
# The tightest label for a class runs from its least value to its greatest. Make such labels by
# hand, for birth dates in fives, and look for voters born on the first or last day of one. About
# half of all voters are patients. Guess the share among these.

# %%
born = patients["birth_date"].sort_values(ignore_index=True)
tight = born.groupby(born.index // 5).agg(["min", "max"]).stack()

voters = privnb.datasets.voters(patients)
is_patient = voters["name"].isin(patients["name"])


def on_an_end(ends):
    found = voters["birth_date"].isin(pd.to_datetime(ends))
    return f"{found.sum():,} voters are on an end; {is_patient[found].mean():.0%} are patients."


print(on_an_end(tight))

# %% [markdown]
# Each end is someone's real birth date, so it hints at who was in hospital. privnb never shows a
# value that fewer than k people hold: its ranges end on round dates, and rare categories are pooled
# as `(rare)`. Being born on one of its ends is no better than a coin toss.

# %%
labels = patients[["birth_date"]].priv.kanon(5, "birth_date")["birth_date"]
print(on_an_end(labels.str.findall(r"\d{4}-\d\d-\d\d").explode()))

# %% [markdown]
# ## What still leaks
# k-anonymity does not promise to hide who is in the table, nor a secret that a whole crowd shares.

# %% [markdown]
# ## Exercise
# Add `occupation`, `income` and `cost` to the quasi-identifiers, one at a time. What happens to the
# loss at k = 5?

# %% [markdown]
# ### Answer
# It grows. With more columns, nobody has close neighbours in all of them.
# [Sparse ratings](14-sparse-ratings.ipynb) shows where that ends.

# %%
more = [*qi, "occupation", "income", "cost"]
for n in (3, 4, 5, 6):
    print(f"{n} columns: a loss of {patients[more[:n]].priv.anonymize(5, more[:n]).loss:.1%}")

# %% [markdown]
# ## Use your own data
# Name only the secret, and leave `qi` out. Every other column is then blurred or dropped, so none
# that you forgot can single anyone out. The secret is released as it is, and `l=2` keeps a crowd
# from all sharing one value of it.
# ```python
# df = privnb.read("my_file.csv")
# mine = df.priv.anonymize(5, sensitive="diagnosis", l=2)
# mine.save("release.csv")
# mine
# ```
# Add `output="typed"` if the file is for analysis, and check it with `df.priv.compare(mine)`.
# `mine.methods` is a paragraph for your paper. Before you publish, read
# [three attacks on k-anonymity](13-attacks-on-k-anonymity.ipynb).

# %% [markdown]
# ## Papers
# - Sweeney (2002), "k-anonymity: a model for protecting privacy".
# - LeFevre, DeWitt and Ramakrishnan (2006), "Mondrian multidimensional k-anonymity".
# - Aggarwal (2005), "On k-anonymity and the curse of dimensionality".
#
# **Next:** [13 Attacks on k-anonymity](13-attacks-on-k-anonymity.ipynb), or
# [all the lessons](index.ipynb).

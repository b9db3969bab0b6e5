# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # We only publish counts. What could go wrong?
# A clinic lets anyone ask how many of its patients have a diagnosis. It never shows a record, and
# it refuses questions about fewer than 50 people. You know your neighbour Ada's birth date and
# postal code. In ten minutes you will learn her diagnosis from two counts, see how noise stops
# you, and then beat the noise. Ada and the other 799 patients are generated.

# %%
import warnings

import ipywidgets
import numpy as np

import privnb
from privnb import dp
from privnb.widgets import Chart, live

patients = privnb.datasets.people(800, seed=23)
depressed = patients["diagnosis"] == "depression"


def ask(group):
    """The clinic's service: how many in this group have depression?"""
    return int(depressed[group].sum()) if group.sum() >= 50 else "refused: too few people"


# %% [markdown]
# ## The attack
# Ask about Ada, and the rule works.

# %%
known = ["birth_date", "postal_code"]
is_ada = (patients[known] == patients.loc[3, known]).all(axis=1)
ask(is_ada)

# %% [markdown]
# So ask about everyone, and then about everyone else. Both groups are large.

# %%
everyone = is_ada | ~is_ada
ask(everyone), ask(~is_ada)

# %% [markdown]
# 103 with her and 102 without: Ada has depression. This is a **differencing attack**. It needs no
# cunning, either: a count published on Monday and again on Tuesday, after one admission, does it
# too.

# %% [markdown]
# ## How many are exposed?
# It works on anyone whom a filter can pick out. Guess how many of the 800 are the only patient with
# their birth date and postal code.

# %%
int((~patients.duplicated(known, keep=False)).sum())

# %% [markdown]
# All but two. No smallest group size helps, since the attacker's groups are as large as can be.

# %% [markdown]
# ## The defence
# Add a random number to each count, about as large as one person or a little larger. This is
# **differential privacy**. The number **eps** sets the strength: a smaller eps means more noise.


# %%
def ask_privately(group, eps=0.5, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This kernel has spent")  # see "What still leaks"
        return patients[group & depressed].priv.laplace(eps, "count", **options)["estimate"].item()


[ask_privately(everyone) - ask_privately(~is_ada) for _ in range(8)]

# %% [markdown]
# Each difference is a separate attempt, and without noise each would be 1. Yours will be other
# numbers, because this noise cannot be seeded.

# %% [markdown]
# ## The attack again
# The attacker says "she has it" if the difference is above zero. A coin would be right half of the
# time. Guess how often the attacker is.

# %%
dp.differencing_attack(103, 102, eps=0.5, seed=0)

# %% [markdown]
# 56 times in 100. Even someone who knows all 799 other diagnoses cannot beat 62. That ceiling is
# the guarantee: it holds for attacks that nobody has thought of yet.

# %% [markdown]
# ## The cost
# The honest user gets a count that is a little off. Less noise helps them and the attacker alike.


# %%
def usual_error(eps):
    return np.quantile(abs(dp.discrete_laplace(1 / eps, 20_000)), 0.95)


def draw_cost(axes):
    levels = np.geomspace(0.1, 5, 12)
    attacks = [dp.differencing_attack(103, 102, eps=eps, seed=0) for eps in levels]
    axes[0].plot(levels, [100 * each.best_rate for each in attacks], label="best possible")
    axes[0].plot(levels, [100 * each.guess_rate for each in attacks], "--", label="subtracting")
    axes[0].set(title="Right about Ada (%)", xlabel="eps", xscale="log", ylim=(50, 100))
    axes[0].legend()
    axes[1].plot(levels, [usual_error(eps) for eps in levels])
    axes[1].set(title="19 counts in 20 are off by at most", xlabel="eps", xscale="log")


Chart(draw_cost, "As eps grows the error falls and the attack improves", size=(7, 2.6), panels=2)


# %% [markdown]
# Move the slider, and watch both.


# %%
def trade(eps):
    attack = dp.differencing_attack(103, 102, eps=eps, seed=0)
    return [f"A count is usually within {usual_error(eps):.0f} of the truth.", attack]


live(trade, eps=ipywidgets.SelectionSlider(options=[0.05, 0.1, 0.2, 0.5, 1, 2, 5], value=0.5))

# %% [markdown]
# ## What still leaks
# Noise cancels. Guess how near you get to the true count by asking the same question 400 times.

# %%
dp.averaging_attack([ask_privately(everyone) for _ in range(400)], eps=0.5)

# %% [markdown]
# Within a fraction of one person. Do the same for the second count, and Ada's secret is out again.
# Each answer costs its eps, and these cost 200 together, which protects nobody. privnb reminds
# you of the total as it grows, though `ask_privately` silences that. So noise needs a **budget**, a
# limit on the total.

# %%
budget = privnb.Budget(1.0)
try:
    for _ in range(400):
        print(ask_privately(everyone, budget=budget))
except privnb.BudgetExceeded as refusal:
    print(refusal)

# %% [markdown]
# ## Exercise
# The clinic wants no attacker to be right about Ada more than 55 times in 100, after one count
# that includes her. Which eps on the slider is the largest that will do, and what does it cost?

# %% [markdown]
# ### Answer

# %%
best = dp.differencing_attack(103, 102, eps=0.2, seed=0).best_rate
print(
    f"At eps 0.2 the ceiling is {best:.1%}, and a count is usually within {usual_error(0.2):.0f}."
)

# %% [markdown]
# That is a lot for a count of 103, and nothing for a count of 10,000: the noise does not grow with
# the data.

# %% [markdown]
# ## Use your own data
# Keep one budget, in a file, for all that you publish about the same people. List the groups
# yourself. `person` is the column that says whose row it is, or `False` if nobody has two rows.
# With a `name`, running the cell again gives the same answer and spends nothing.
# ```python
# df = privnb.read("my_file.csv")
# ledger = privnb.Budget(2.0, delta=1e-6, path="my_file-budget.sqlite")
# df.priv.laplace(
#     0.25, "people", by="sex", keys=["F", "M"], person="patient_id", budget=ledger, name="by sex"
# )
# ```

# %% [markdown]
# ## Papers
# - Denning, Denning and Schwartz (1979), "The tracker: a threat to statistical database security".
# - Dwork, McSherry, Nissim and Smith (2006), "Calibrating noise to sensitivity in private data
#   analysis".
#
# **Next:** [20b Published tables](20b-published-tables.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Each answer is private. Are five hundred of them?
# A hospital answers questions about its patients, and adds noise to every answer. An insurer
# already knows the diagnosis of every patient but one, and wants to know hers. In fifteen minutes
# you will find it by asking one question over and over, and then stop the attack with a budget.
# The patients are generated. The noise is real, so your figures will differ a little on each run.

# %%
import warnings

import ipywidgets
import numpy as np

import privnb
from privnb import dp
from privnb.widgets import Chart, live

patients = privnb.datasets.people(2_000, seed=1)
illness = patients["diagnosis"].mode()[0]
ill = patients[patients["diagnosis"] == illness]
her = ill.index[ill["sex"] == "F"][0]
known = len(ill.drop(her))

print(f"Does {patients.loc[her, 'name']} have {illness}? Of the other patients, {known} do.")


# %%
def ask(**options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This kernel has spent")  # we look at the total below
        return ill.priv.laplace(0.5, "count", **options)["estimate"].item()


[ask() for _ in range(5)]

# %% [markdown]
# If she is ill, the true count is one more than the insurer knows of. At eps 0.5 the noise is
# larger than that, so one answer says very little.

# %% [markdown]
# ## The attack
# The noise is drawn afresh each time, and the truth stays where it is. Guess how near the average
# of 500 answers comes.

# %%
spent_before = dp.running_total.spent
attack = dp.averaging_attack([ask() for _ in range(500)], eps=0.5)
spent_on_attack = dp.running_total.spent - spent_before
attack

# %%
print(f"{attack.estimate:.2f} less the {known} already known is {attack.estimate - known:.2f}.")

# %% [markdown]
# That rounds to 1: she has it. How many others are as exposed? Try the same attack on each of the
# 2,000 patients, adding the same noise directly to save time.

# %%
has_it = (patients["diagnosis"] == illness).to_numpy()
noise = dp.discrete_laplace(1 / 0.5, (len(patients), 500))


def share_right(answers):
    """How often the attack is right, with the ill and the others weighed equally."""
    attempts = noise.reshape(len(patients), -1, answers).mean(axis=2)
    guess = has_it[:, None] + attempts > 0.5
    return (guess[has_it].mean() + (~guess[~has_it]).mean()) / 2


print(f"Right with 1 answer: {share_right(1):.0%}. With 500: {share_right(500):.0%}.")

# %% [markdown]
# All of them, where a coin would get 50%. Yet no promise was broken. Costs add up, a rule called
# **composition**: 500 answers at eps 0.5 promise only what one answer at eps 250 does, which is
# nothing. privnb keeps a running total of every answer that has no budget, and reminds you as it
# grows, though `ask` silences that. Here is what the attack added to it.

# %%
print(f"The 500 answers spent eps {spent_on_attack:g}.")

# %% [markdown]
# ## The defence: a budget
# Decide the total first. A **budget** charges each query before it is answered, and refuses the one
# that does not fit. Here is the attack again.

# %%
budget = privnb.Budget(1.0)
answers = []
try:
    while True:
        answers.append(ask(budget=budget))
except privnb.BudgetExceeded as refusal:
    print(refusal)

print(f"The insurer has {len(answers)} answers, and is right {share_right(2):.0%} of the time.")
print(f"Spent: {budget.spent}")

# %% [markdown]
# With a total of eps 1, an attacker who starts from fifty-fifty is right at most 73% of the time,
# however they ask.

# %% [markdown]
# ## Two things that are free
# Guess what it costs to turn a noisy table of ages into shares, and sort it.

# %%
fresh = privnb.Budget(1.0)
bins = [18, 35, 50, 65, 110]
ages = patients.priv.histogram(0.4, "age", bins=bins, budget=fresh, name="ages")

shares = ages.set_index("age")["estimate"] / ages["estimate"].sum()
print(f"Spent: {fresh.spent}")
shares.sort_values().round(2).to_frame("share")

# %% [markdown]
# Only the 0.4 for the table. Anything computed from released answers is **post-processing**: it
# never touches the data again, so it can reveal nothing more. The four counts also cost 0.4
# together, not each, because a patient is in only one of them.
#
# Running a cell again is the averaging attack by accident. That is why the query has a `name`: the
# budget keeps the answer, and gives the same one back. It also warns that the answer is an old one,
# which we know, so we silence that here.

# %%
with warnings.catch_warnings(action="ignore", category=privnb.PrivnbWarning):
    again = patients.priv.histogram(0.4, "age", bins=bins, budget=fresh, name="ages")
print(f"The same answer: {again.equals(ages)}. Spent: {fresh.spent}")

# %% [markdown]
# ## The cost
# A fixed total must be shared, so every extra question makes all the answers noisier. Gaussian
# noise (`df.priv.gaussian`) shares it more kindly, if you accept a tiny **delta**: roughly, a
# chance that the promise fails.


# %%
def draw_errors(ax):
    counts = [1, 3, 10, 30, 100, 300, 1_000]
    for mechanism, marker in [("laplace", "o"), ("gaussian", "s")]:
        errors = [dp.error_for(1.0, answers=count, mechanism=mechanism) for count in counts]
        ax.loglog(counts, errors, marker=marker, label=mechanism)
    ax.set(title="Error of each count, for eps 1 in all", xlabel="questions", ylabel="error")
    ax.legend()


Chart(draw_errors, alt="Laplace noise is smaller for a few questions, and Gaussian for many")

# %% [markdown]
# They cross at a little over ten questions. Plan your own budget below. The sliders use formulas,
# not the patients, so moving them spends nothing.


# %%
def plan(total_eps, questions):
    laplace, gaussian = (
        dp.error_for(total_eps, answers=questions, mechanism=mechanism)
        for mechanism in ("laplace", "gaussian")
    )
    return (
        f"Each count is within {laplace:,.0f} with Laplace noise, or {gaussian:,.0f} with "
        f"Gaussian, in 95% of runs. A fifty-fifty guess about one patient is right at most "
        f"{1 / (1 + np.exp(-total_eps)):.0%} of the time."
    )


live(
    plan,
    total_eps=ipywidgets.SelectionSlider(options=[0.1, 0.2, 0.5, 1, 2, 5], value=1),
    questions=ipywidgets.IntSlider(10, min=1, max=200),
)

# %% [markdown]
# ## What still leaks
# - **A second budget.** The cost belongs to the patients, not to the notebook. This lesson made two
#   budgets and asked hundreds of questions outside them, and on real people it would all add up.
# - **Everything else that you publish.** A budget sees only privnb's noisy answers, not
#   `patients.describe()`.
# - **A little, always.** 73% is more than 50%. A smaller total brings it nearer.

# %% [markdown]
# ## Exercise
# You need 12 counts, each within 20 people in 95% of runs, with Laplace noise. What total eps does
# that take? What if they are the 12 months of birth, so that each patient is in just one?

# %% [markdown]
# ### Answer

# %%
print("Separate counts:", dp.eps_for(20, answers=12))
print("Months of birth:", dp.eps_for(20))

# %% [markdown]
# About 1.75 for separate counts, and a twelfth of that for the months. Ask for groups with `by=`
# whenever you can.

# %% [markdown]
# ## Use your own data
# Keep one budget for each set of people, in a file, so that it outlives the kernel and colleagues
# can share it. Give each query a name. `person` is the column that says whose row it is, or `False`
# if nobody has two rows.
#
# ```python
# df = privnb.read("my_file.csv")
# ledger = privnb.Budget(2.0, delta=1e-6, path="my_file-budget.sqlite")
# df.priv.laplace(
#     0.25, "mean", bounds={"age": (0, 110)}, person="patient_id", budget=ledger, name="mean age"
# )
# ```

# %% [markdown]
# ## Papers
# - Dwork and Roth (2014), "The algorithmic foundations of differential privacy": post-processing is
#   proposition 2.1, and composition is section 3.5.
# - Bun and Steinke (2016), "Concentrated differential privacy".
#
# **Next:** [24 Randomised response](24-randomised-response.ipynb), or
# [all the lessons](index.ipynb).

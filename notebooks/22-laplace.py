# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How much noise hides one salary?
# A firm of 100 people publishes its average monthly salary. Noor leaves, and the firm publishes the
# average again. In fifteen minutes you will read Noor's salary from those two numbers, work out how
# much noise would have hidden it, and see what that noise costs. The staff are generated. The noise
# is real, so your figures will differ a little on each run.

# %%
import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb import dp
from privnb.widgets import Chart, live

rng = np.random.default_rng(1)
salaries = pd.Series(rng.normal(4_500, 1_500, 100).clip(0, 10_000).astype(int), name="salary")
noor = salaries.idxmax()

before, after = salaries.mean(), salaries.drop(noor).mean()
print(f"With Noor the average is {before:,.2f}. Without her it is {after:,.2f}.")

# %% [markdown]
# ## The attack
# An average times a head count is a total, and the two totals differ by one salary.

# %%
print(f"The attack says {100 * before - 99 * after:,.0f}. Noor earned {salaries[noor]:,}.")

# %% [markdown]
# Noor was the best paid, so she stood out. Guess how many of the 100 would be exposed if they were
# the one to leave.

# %%
without_each = np.array([salaries.drop(leaver).mean() for leaver in salaries.index])
found = np.round(100 * before - 99 * without_each) == salaries
print(f"{found.sum()} of 100 salaries are found exactly.")

# %% [markdown]
# All of them. However little a person moves an exact answer, the movement can be measured.

# %% [markdown]
# ## Sensitivity: how far can one person move the answer?
# To hide a movement we must know how large it could be. Suppose that everyone knows two things:
# there are 100 staff, and salaries lie between 0 and 10,000. Guess the most that the average can
# change if one salary is replaced by any other.

# %%
dp.sensitivity("mean", bounds=(0, 10_000), n=100)

# %% [markdown]
# One salary goes from 0 to 10,000, and that is shared among 100 people. This worst case is the
# **sensitivity** of the average. It comes from the question and the **bounds**, not from the data.

# %% [markdown]
# ## The defence: the Laplace mechanism
# Add random noise whose typical size, its **scale**, is the sensitivity divided by a number **eps**
# (epsilon) that you choose. At eps 1 the scale is 100. Here are 100,000 noisy averages from two
# firms that differ as much as they can: in one Noor earns nothing, and in the other 10,000.


# %%
def noisy_average(total, people, eps, runs):
    """Noise of scale 10,000 / eps on the total is noise of scale 100 / eps on an average of 100."""
    return (total + dp.discrete_laplace(10_000 / eps, runs)) / people


others = salaries.drop(noor).sum()


def two_firms(eps):
    def draw(ax):
        bins = np.linspace(others / 100 - 600, others / 100 + 700, 66)
        for pay, style in [(0, "-"), (10_000, "--")]:
            answers = noisy_average(others + pay, 100, eps, runs=100_000)
            ax.hist(answers, bins, histtype="step", linestyle=style, label=f"Noor earns {pay:,}")
        ax.set(title=f"The published average at eps {eps}", xlabel="average salary", ylabel="runs")
        ax.legend()

    return Chart(draw, alt=f"The noisy averages of two firms that differ by one salary, eps {eps}")


two_firms(eps=1)

# %% [markdown]
# Whatever number is published, either firm could have produced it. Nowhere is one true curve more
# than e¹, or 2.7, times as high as the other. That promise, a ratio of at most e<sup>eps</sup> for
# any one person, is **differential privacy**.

# %% [markdown]
# ## The attack again
# Both averages now carry noise. Guess how far off the attack is.

# %%
noisy_before = noisy_average(salaries.sum(), 100, eps=1, runs=10_000)
noisy_after = noisy_average(others, 99, eps=1, runs=10_000)
attack_misses = abs(100 * noisy_before - 99 * noisy_after - salaries[noor])

print(f"The attack is typically off by {np.median(attack_misses):,.0f}.")
print(f"The average is within {np.quantile(abs(noisy_before - before), 0.95):,.0f} in 95% of runs.")

# %% [markdown]
# The attack misses by more than anyone earns, while the average is still good to about 300.

# %% [markdown]
# ## The cost
# The noise hides one person, so it matters less as the firm grows. `dp.error_for` works out the
# error from a formula. It reads no data, so you can ask it as often as you like.


# %%
def draw_errors(ax):
    sizes = [100, 1_000, 10_000, 100_000]
    for eps, marker in [(0.1, "s"), (1, "o"), (10, "^")]:
        errors = [dp.error_for(eps, "mean", bounds=(0, 10_000), n=size) for size in sizes]
        ax.loglog(sizes, errors, marker=marker, label=f"eps {eps}")
    ax.set(title="Error of the average salary, in 95% of runs", xlabel="people", ylabel="error")
    ax.legend()


Chart(draw_errors, alt="Ten times the people, or ten times eps, gives a tenth of the error")

# %% [markdown]
# Move the slider. Watch the curves part as the error falls: privacy and accuracy are one dial.


# %%
def trade(eps):
    error = dp.error_for(eps, "mean", bounds=(0, 10_000), n=100)
    return [
        f"The average is within {error:,.0f} in 95% of runs. One person can make a result at "
        f"most {np.exp(eps):,.1f} times as likely.",
        two_firms(eps),
    ]


live(trade, eps=ipywidgets.SelectionSlider(options=[0.1, 0.2, 0.5, 1, 2, 5, 10], value=1))

# %% [markdown]
# ## What still leaks
# - **Facts about the group.** If everyone at the firm earns about the same, the average tells you
#   Noor's salary. It would have done so even if her row had been left out.
# - **Bounds taken from the data.** With `bounds=(0, salaries.max())`, the size of the noise gives
#   away the highest salary, and that is Noor's. Use what you knew beforehand.
# - **Asking again.** Fresh noise averages away. That is the subject of
#   [the next lesson](23-budget.ipynb).
# - **Ordinary random numbers.** With numpy's Laplace noise, an answer's last digits betray what
#   the noise was added to. privnb adds whole numbers. `dp.audit` runs each many times and measures
#   how much it gives away. Both are meant to give eps 1, so a figure above 1 is a broken promise:

# %%
for kind, noise in [
    ("numpy", lambda runs: np.random.default_rng().laplace(0, 1, runs)),
    ("privnb", lambda runs: dp.discrete_laplace(1, runs)),
]:
    audit = dp.audit(lambda count, runs, noise=noise: count + noise(runs), 0, 1, confidence=0.9999)
    print(f"{kind}: the real eps is at least {audit.epsilon_lower:.2f}")

# %% [markdown]
# ## On a whole table
# `laplace` does all of this on a table or a column, and keeps the head count private too. `low` and
# `high` hold the exact answer in 95% of runs.

# %%
patients = privnb.datasets.people(5_000, seed=1)
patients.priv.laplace(
    1.0, ["count", "mean"], by="sex", keys=["F", "M"], bounds={"income": (0, 150_000)}
).round()

# %% [markdown]
# If a person can have several rows, the noise must hide them all. A column named like
# `customer_id` is taken to say whose they are; name any other with `person=`. Part of eps then goes
# on finding how much one person adds. Here 5,000 customers spend 20 ten times each.

# %%
purchases = pd.DataFrame({"customer_id": np.arange(50_000) // 10, "price": 20})
purchases.priv.laplace(1.0, ["count", "people", "sum"], "price").round()

# %% [markdown]
# ## Exercise
# The firm hires a director who may earn up to 1,000,000. There are still 100 people. What is the
# sensitivity of the average now, and what eps would keep the error within 300? What could you do
# instead?

# %% [markdown]
# ### Answer

# %%
wide = (0, 1_000_000)
print("Sensitivity:", dp.sensitivity("mean", wide, n=100))
print("eps needed:", dp.eps_for(300, "mean", bounds=wide, n=100))

# %% [markdown]
# The sensitivity is 10,000, and an eps of about 100 protects nobody. Keep the bounds at 10,000
# instead, so that the director is **clipped** to that figure, or publish the median.

# %% [markdown]
# ## Use your own data
# Take the bounds from what you know, never from the file. `person` is the column that says whose
# row it is, or `False` if nobody has two rows. The budget and the name, which the next lesson
# explains, keep a second run from drawing new noise.
# ```python
# df = privnb.read("my_file.csv")
# ledger = privnb.Budget(2.0, delta=1e-6, path="my_file-budget.sqlite")
# df.priv.laplace(
#     0.5, "mean", bounds={"income": (0, 150_000)}, person="patient_id", budget=ledger, name="pay"
# )
# ```

# %% [markdown]
# ## Papers
# - Dwork, McSherry, Nissim and Smith (2006), "Calibrating noise to sensitivity in private data
#   analysis".
# - Mironov (2012), "On significance of the least significant bits for differential privacy".
# - Canonne, Kamath and Steinke (2020), "The discrete Gaussian for differential privacy".
#
# **Next:** [23 The budget](23-budget.ipynb), or [all the lessons](index.ipynb).

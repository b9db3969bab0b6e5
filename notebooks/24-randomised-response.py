# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can you ask a question without learning anyone's answer?
# Lena's employer runs an "anonymous" health survey: have you been treated for depression? It asks
# for no name, only age, sex and postal code. In ten minutes you will read Lena's answer, then run
# the survey so that even the employer cannot, and see what that costs. All 5,000 staff are
# generated.

# %%
import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb import dp
from privnb.widgets import Chart, live

staff = privnb.datasets.people(5_000, seed=1)
known = ["age", "sex", "postal_code"]
survey = staff[known].assign(answer=staff["diagnosis"] == "depression")

# %% [markdown]
# ## The attack
# The employer has everyone's age, sex and postal code on file, and looks up Lena's.

# %%
alone = ~survey.duplicated(known, keep=False)
lena = survey.index[alone & survey["answer"] & (survey["sex"] == "F") & (survey["age"] < 60)][0]

survey.merge(staff.loc[[lena], known])

# %% [markdown]
# One row, and she said yes.

# %% [markdown]
# ## How many are exposed?
# Guess how many of the 5,000 can be looked up like that.

# %%
int(alone.sum())

# %% [markdown]
# About two in five. Noise on the published total would not help them: the danger is whoever
# collects the answers.

# %% [markdown]
# ## The defence
# Each person tosses a coin in private. On heads they tell the truth. On tails they toss again, and
# say yes for heads and no for tails. This is **randomised response**. Noise that is added before
# the answer leaves its owner gives **local** differential privacy.

# %%
coins = dp.randomized_response()
said = coins.randomize(survey["answer"])
shares = pd.crosstab(survey["answer"], said, normalize="index")
shares.rename_axis(index="truth", columns="said").round(2)

# %% [markdown]
# Three answers in four are true. A yes is three times likelier from someone who has been treated
# than from someone who has not, and never more. That factor is e<sup>eps</sup>, as in
# [lesson 22](22-laplace.ipynb), so **eps** is 1.1.

# %% [markdown]
# ## The attack again
# The employer finds Lena's row as before. Suppose that it says yes. Guess the chance that it is
# true.

# %%
print(f"Of all staff, {survey['answer'].mean():.0%} have been treated.")
print(f"Of those who said yes, {survey['answer'][said].mean():.0%} have.")

# %% [markdown]
# Most of those who said yes have not been treated, so Lena can blame the coin and be believed.
#
# Is the survey ruined? A quarter of everyone says yes by chance, and half of the true yeses come on
# top of that. So take away a quarter of the staff, and double what is left.

# %%
print(f"By hand: {2 * (said.sum() - len(said) / 4):.0f}. The truth: {survey['answer'].sum()}.")
coins.estimate(said).round()

# %% [markdown]
# Your figures differ from anyone else's, as these coins cannot be seeded. The interval holds the
# truth in 19 runs out of 20.

# %% [markdown]
# ## The cost
# A trusted collector would add noise once, to the total: the **central** model. Here everyone adds
# their own. For a million people at eps 1, a central count is typically off by 1.4. Guess the local
# one.


# %%
def errors(people, eps):
    """The typical error of a count: one standard deviation, in each model."""
    local = np.sqrt(dp.frequency_oracle(eps, [False, True]).variance(people))
    return local, np.sqrt(2 * np.exp(-eps)) / (1 - np.exp(-eps))


def draw_errors(ax, eps=1.0):
    sizes = np.geomspace(100, 1_000_000, 9)
    local, central = errors(sizes, eps)
    ax.plot(sizes, local, marker="o", label=f"local: {local[-1]:,.0f} for a million")
    ax.plot(sizes, np.full(9, central), "--", label=f"central: {central:.1f} for any number")
    ax.set(title=f"Typical error of a count at eps {eps:g}", xlabel="people")
    ax.set(xscale="log", yscale="log")
    ax.legend()


Chart(draw_errors, "The local error grows with the number of people; the central one does not")

# %% [markdown]
# About 960. It grows with the square root of the number of people, so it still shrinks as a share
# of them. The local model suits common answers in large crowds. Move the sliders to size a survey
# of your own.


# %%
def trade(eps, people):
    local, central = errors(people, eps)
    truthful = dp.frequency_oracle(eps, [False, True]).p
    return (
        f"{truthful:.0%} of answers are true. A count of {people // 8:,} is typically off by "
        f"{local:,.0f}, where a trusted collector's would be off by {central:.1f}."
    )


live(
    trade,
    eps=ipywidgets.SelectionSlider(options=[0.1, 0.25, 0.5, 1, 2, 4], value=1),
    people=ipywidgets.SelectionSlider(options=[200, 5_000, 100_000, 1_000_000], value=5_000),
)

# %% [markdown]
# ## What still leaks
# The coins hide Lena's answer, but not her age, her postal code or that she took part. And they
# work once. Suppose that the survey is run every month for two years, with fresh coins. Guess how
# often a person's majority answer is the truth.

# %%
yeses = sum(coins.randomize(survey["answer"]).astype(int) for _ in range(24))
print(f"{((yeses > 12) == survey['answer']).mean():.1%}")

# %% [markdown]
# Nearly always. Each round spends eps again. Toss once, keep that answer, and give it every time.

# %% [markdown]
# ## Exercise
# A vendor's survey app claims eps 1.1. It tells the truth on heads, and on tails it always says
# yes. `dp.audit` runs a mechanism on two inputs, and finds a number that its real eps is at least.
# Is the claim true?

# %% [markdown]
# ### Answer

# %%
rng = np.random.default_rng(0)


def app(truth, size):
    return np.where(rng.random(size) < 0.5, truth, True)


dp.audit(app, True, False, claimed=1.1)

# %% [markdown]
# No. A yes can be denied, but a no is always true, so it gives that person away. The two coins pass
# the same audit, with a bound just under 1.1:

# %%
fair = dp.audit(lambda truth, size: coins.randomize([truth] * size), True, False, confidence=0.999)
round(fair.epsilon_lower, 2)

# %% [markdown]
# ## Use your own data
# List every possible answer in advance, and privnb picks the best protocol. This part runs once on
# each person's own device, which keeps its report and sends only that.
# ```python
# oracle = dp.frequency_oracle(2.0, ["flu", "asthma", "other"])
# report = oracle.randomize(["flu"])[0]
# ```
# The collector makes the same `oracle`, and never sees a true answer.
# ```python
# oracle.estimate(privnb.read("reports.csv")["report"]).round()
# ```

# %% [markdown]
# ## Papers
# - Warner (1965), "Randomized response: a survey technique for eliminating evasive answer bias".
# - Wang, Blocki, Li and Jha (2017), "Locally differentially private protocols for frequency
#   estimation".
#
# **Next:** [30 The degree attack](30-degree-attack.ipynb), or [all the lessons](index.ipynb).

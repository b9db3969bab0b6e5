# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can a table be rebuilt from its statistics?
# Omar lives in a block of seven people. The census office publishes a few counts and averages about
# the block, and hides any that describe fewer than three. In fifteen minutes you will turn those
# figures back into the seven records, do the same to 300 people at once, and find how much noise
# it takes to stop you. Everyone here is generated. The first attack uses a solver, which comes with
# privnb's optional `reconstruct` extra.

# %%
import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb import dp
from privnb.widgets import Chart, live


def census(people, seed):
    town = privnb.datasets.people(people, seed=seed)
    return town[["age", "sex"]].assign(pay=np.where(town["income"] > 30_000, "high", "low"))


def publish(block):
    """One line for everyone, each sex, each level of pay and each pair of those."""
    sexes, pays = [{}, {"sex": "F"}, {"sex": "M"}], [{}, {"pay": "high"}, {"pay": "low"}]
    lines = []
    for where in (sex | pay for sex in sexes for pay in pays):
        ages = block["age"][(block[list(where)] == pd.Series(where)).all(axis=1)]
        figures = {
            "count": len(ages),
            "median_age": ages.median(),
            "mean_age": round(ages.mean(), 1),
        }
        lines.append({"where": where, **(figures if len(ages) >= 3 else {})})
    return pd.DataFrame(lines)


block = census(7, seed=4)
published = publish(block)
published

# %% [markdown]
# ## The attack
# `where` says whom a line describes, `{}` being everyone, and NaN is a hidden figure. Look at line
# 3, for women. There are three, so the median is one woman's age, and the mean gives the sum of the
# other two.

# %%
women = published.loc[3]
print(f"One is {women.median_age:.0f}.", end=" ")
print(f"The other two add up to {3 * women.mean_age - women.median_age:.0f}.")

# %% [markdown]
# Every line is such a clue, even a hidden one: it says "at most two". Together they are a sudoku,
# and a solver can list every block that fits. Ages run from 18 to 100, so there are about 10¹⁴
# possible blocks. Guess how many fit.

# %%
attributes = {"age": (18, 100), "sex": ["F", "M"], "pay": ["high", "low"]}
attack = dp.reconstruct_table(published, attributes)
attack

# %%
pd.concat({"rebuilt": attack.certain, "true": block.sort_values("age", ignore_index=True)}, axis=1)

# %% [markdown]
# One. Omar is the oldest man in the block, as any neighbour can see, so now they know his pay.

# %% [markdown]
# ## How many are exposed?
# Was this block unlucky? Attack eight more, and count the records that every solution shares.

# %%
others = [dp.reconstruct_table(publish(census(7, seed)), attributes) for seed in range(10, 18)]
print(f"{sum(len(each.certain) for each in others)} of 56 records are given away whole.")

# %% [markdown]
# ## Large groups do not help
# Now take 300 people, half of them on high pay. The office answers only questions about large
# groups, "how many of these 150 or so are on high pay?", and to be safe it adds a little noise.
# Each answer is an equation in 300 unknowns. Guess what share 600 answers give away.

# %%
income = privnb.datasets.people(300, seed=1)["income"]
secret = (income > income.median()).to_numpy().astype(int)
rng = np.random.default_rng(0)
groups = rng.integers(2, size=(2_400, 300))  # a row for each question: who is in the group
jitter = rng.normal(size=2_400)  # seeded, so that this page repeats; real noise must not be

answers = groups[:600] @ secret + 2 * jitter[:600]
solved = np.linalg.lstsq(groups[:600], answers)[0]
print(f"{np.mean((solved > 0.5) == secret):.0%} right")

# %% [markdown]
# That was one line of algebra. `reconstruct_bits` also uses the fact that each unknown lies between
# 0 and 1, and does better still.


# %%
def share_right(questions, noise):
    answers = groups[:questions] @ secret + noise * jitter[:questions]
    return np.mean(dp.reconstruct_bits(groups[:questions], answers) == secret)


print(f"{share_right(600, noise=2):.0%} right")

# %% [markdown]
# ## The defence, and the attack again
# [Differential privacy](20-differencing.ipynb) makes the noise grow with the number of answers. To
# give 600 answers at a total **eps** of 1, each gets a 600th of it, which means noise whose typical
# size is 600.

# %%
private = groups[:600] @ secret + dp.discrete_laplace(600, 600)
print(f"{np.mean(dp.reconstruct_bits(groups[:600], private) == secret):.0%} right")

# %% [markdown]
# About as good as a coin. But the true answers are near 75, so these ones are useless too.

# %% [markdown]
# ## The cost
# Is there a level of noise that stops the attack and leaves many answers useful?


# %%
def draw_attack(ax):
    noises = [0.5, 1, 2, 4, 8, 16, 32, 64, 128]
    for questions, marker in [(2_400, "o"), (600, "s"), (150, "^"), (10, "x")]:
        right = [100 * share_right(questions, noise) for noise in noises]
        ax.plot(noises, right, marker=marker, label=f"{questions:,} answers")
    ax.set(title="Secrets guessed right (%; a coin gets 50)", xscale="log")
    ax.set(xlabel="noise on each answer, whose true value is near 75")
    ax.legend()


Chart(draw_attack, "The more answers, the more noise it takes to stop the attack", size=(6, 3))


# %%
def trade(questions, noise):
    return (
        f"Answers are typically off by {noise / 75:.0%}, and the attacker gets "
        f"{share_right(questions, noise):.0%} of the secrets right."
    )


live(
    trade,
    questions=ipywidgets.SelectionSlider(options=[10, 50, 150, 300, 600, 1_200, 2_400], value=600),
    noise=ipywidgets.SelectionSlider(options=[0, 1, 2, 4, 8, 16, 32, 64, 128], value=2),
)

# %% [markdown]
# There is none. You can give many answers or accurate ones, but not both. That is a law of
# arithmetic and not a weakness of one method. The way out is to choose a few questions that matter.

# %% [markdown]
# ## What still leaks
# Go back to the block of seven, and add one year to its mean age. That makes the solver fail.

# %%
nudged = published.assign(mean_age=published["mean_age"] + (published.index == 0))
dp.reconstruct_table(nudged, attributes)

# %% [markdown]
# That is no defence. The attacker only has to leave out the line that does not fit.

# %%
again = dp.reconstruct_table(nudged.assign(mean_age=nudged["mean_age"][1:]), attributes)
print(f"{len(again.certain)} of 7 records are given away whole.")

# %% [markdown]
# An attack that fails proves nothing. Only a guarantee covers the attacks that you did not try.

# %% [markdown]
# ## Exercise
# The office proposes to publish the block's counts and means, but no medians. How many records are
# still given away whole? Is everything about the people then safe?

# %% [markdown]
# ### Answer

# %%
fewer = dp.reconstruct_table(published.drop(columns="median_age"), attributes)
kinds = {tuple(sorted(each["sex"] + " " + each["pay"])) for each in fewer.solutions}
print(f"{len(fewer.certain)} records are given away whole. Every mix that fits:", *kinds)

# %% [markdown]
# Two still are. And though the other ages now vary, every solution found has the same mix of sex
# and pay, so the hidden counts are not hidden: exactly one woman and one man are on high pay.

# %% [markdown]
# ## Use your own data
# Before you publish tables about a small group, write each line as a dict and attack them. A count
# of `None` is a hidden one. The report counts the records that are given away, and its `.certain`
# lists them.

# %%
mine = [
    {"count": 3, "median_age": 30, "mean_age": 44},
    {"where": {"sex": "F"}, "count": 2, "mean_age": 24},
]
dp.reconstruct_table(mine, {"age": (0, 99), "sex": ["F", "M"]})

# %% [markdown]
# ## Papers
# - Dinur and Nissim (2003), "Revealing information while preserving privacy".
# - Garfinkel, Abowd and Martindale (2018), "Understanding database reconstruction attacks on public
#   data".
#
# **Next:** [22 The Laplace mechanism](22-laplace.ipynb), or [all the lessons](index.ipynb).

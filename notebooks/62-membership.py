# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does a model show who it was trained on?
# An addiction clinic trains a model to suggest the diagnosis that goes with a bill, and lets anyone
# use it. You work for an insurer. You see Leo's age, income, bill and diagnosis, but not where he
# was treated. In fifteen minutes you will learn from the model that he is the clinic's patient,
# try three defences, and see what each costs in accuracy. Everyone here is generated.

# %%
import functools

import ipywidgets
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupShuffleSplit  # noqa: F401 (for your own data, below)
from sklearn.neighbors import KNeighborsClassifier

import privnb
from privnb.memorization import membership_attack
from privnb.widgets import Chart, live

features = ["age", "income", "cost"]
everyone = privnb.datasets.people(4_000, seed=1)[[*features, "diagnosis"]]
members, outsiders = everyone[:2_000], everyone[2_000:]


def xy(table):
    return table[features], table["diagnosis"]


def train(table, leaf=1):
    return RandomForestClassifier(10, min_samples_leaf=leaf, random_state=0).fit(*xy(table))


forest = train(members)
print(f"Right about members:   {forest.score(*xy(members)):.0%}")
print(f"Right about outsiders: {forest.score(*xy(outsiders)):.0%}")

# %% [markdown]
# The **members** are the clinic's patients, and the **outsiders** are similar people who were
# treated elsewhere. A **random forest** is a set of trees that vote. Each tree splits the patients
# into ever smaller groups, called **leaves**, until everyone in a leaf has the same diagnosis. So
# it has all but learnt its members by heart, which is called **overfitting**.

# %% [markdown]
# ## The attack
# Ask the model about Leo, and see how sure it is of his true diagnosis. Then train forests of your
# own on other people, to see how sure a model is when it has never met him.

# %%
leo = members.query("diagnosis == 'HIV'")[:1]


def belief(model):
    return model.predict_proba(leo[features])[0, list(model.classes_).index("HIV")]


own = [train(outsiders.sample(1_000, random_state=number)) for number in range(5)]
print(f"The clinic's forest: {belief(forest):.0%}")
print("Your five forests:  ", *[f"{belief(each):.0%}" for each in own])

# %% [markdown]
# Nothing in Leo's figures points to HIV, and yet the clinic's forest expects it. It has seen him.
# This is **membership inference**, and your own forests are **shadow models**.

# %% [markdown]
# ## How many are exposed?
# `membership_attack` does that for everyone. A careful attacker names only the clearest cases, so
# that just 1 outsider in 100 is named by mistake. Guess how many of the members are still named.


# %%
def attacked(model):
    return membership_attack(model, xy(members), xy(outsiders), seed=0)


attack = attacked(forest)
attack

# %% [markdown]
# Hundreds, where guessing would name 20. The other figure, "member told from outsider", is how
# often the attacker picks the member when shown one of each. A coin gets 50%.

# %% [markdown]
# ## A first defence: learn less detail
# Make every leaf hold at least 20 patients, and no tree can give Leo one of his own. Holding a
# model back like this is called **regularising**. Guess what it costs in accuracy, which we always
# measure on the outsiders.


# %%
def figures(model, result):
    return {"accuracy": model.score(*xy(outsiders)), "named": result.found, "picked": result.auc}


@functools.cache
def with_leaves_of(leaf):
    model = train(members, leaf)
    return figures(model, attacked(model))


def trade(smallest_leaf):
    return (
        "The forest gets {accuracy:.0%} of diagnoses right. The attacker names {named:.0%} of the "
        "members, and picks the member of a pair {picked:.0%} of the time."
    ).format(**with_leaves_of(smallest_leaf))


print(trade(20))

# %% [markdown]
# It costs nothing: the forest got better, because what it had learnt by heart was no use for anyone
# else. The attacker names far fewer members, but still beats a coin. Try other sizes. Does the leak
# end before the accuracy falls?

# %%
live(trade, smallest_leaf=ipywidgets.SelectionSlider(options=[1, 5, 20, 100, 300], value=20))

# %% [markdown]
# ## A second: train on crowds
# A model cannot give away what it never saw. `kanon` [hides everyone in a
# crowd](12-k-anonymity.ipynb), here of ten or more. With `output="typed"` each crowd gets its mean
# age, income and bill, so the columns are still numbers and the training code stays as it is.

# %%
crowds = members.priv.kanon(10, features, sensitive="diagnosis", output="typed", seed=1)
crowds.sort_values(features).head()

# %% [markdown]
# ## A third: train on synthetic rows
# A [private synthetic table](60-synthetic-data.ipynb) would be about the same with or without Leo,
# and so would any model that is trained on it alone. Of the three defences, only this one has a
# guarantee about membership. Its noise cannot be seeded, so your figures will differ a little.

# %%
illnesses = "asthma,cancer,depression,diabetes,flu,fracture,heart disease,HIV,hypertension"
domain = {"age": (18, 100), "diagnosis": illnesses.split(",")}
synthetic = members.priv.synthesize(1.0, domain=domain)
synthetic.head()

# %% [markdown]
# ## The attack again, and the cost
# Train the first forest, with its tiny leaves, on each of those tables. The attacker still asks
# about the real members. Guess which defence leaks least, and which predicts best.

# %%
on_crowds, on_synthetic = train(crowds), train(synthetic)
results = pd.DataFrame(
    {
        "no defence": figures(forest, attack),
        "leaves of 20": with_leaves_of(20),
        "crowds of 10": figures(on_crowds, attacked(on_crowds)),
        "synthetic, eps 1": figures(on_synthetic, attacked(on_synthetic)),
    }
).T
commonest = outsiders["diagnosis"].value_counts(normalize=True).max()


def draw_results(axes):
    panels = [
        ("accuracy", "Diagnoses right (%)", commonest),
        ("named", "Members named (%)", 0.01),
        ("picked", "Member of a pair picked (%)", 0.5),
    ]
    for ax, (column, title, guessing) in zip(axes, panels, strict=True):
        bars = ax.barh(results.index, 100 * results[column])
        ax.bar_label(bars, fmt="%.0f", padding=3)
        ax.axvline(100 * guessing, color="grey", linestyle=":")
        ax.set(title=title, xlim=(0, 112), ylim=(3.6, -0.6))
        ax.tick_params(labelleft=column == "accuracy")


Chart(draw_results, "Each defence cuts the leak; synthetic rows cost most", size=(9, 2.4), panels=3)

# %% [markdown]
# The dotted lines are what guessing gets. Larger leaves predict best, and leak the most of the
# three. Crowds leak less, and are about as accurate as no defence. Synthetic rows leave the
# attacker with about a coin's chance, and cost accuracy: 2,000 people are few for eps 1, and with
# more the cost shrinks.

# %% [markdown]
# ## What still leaks
# A failed attack proves little. Ours trains its shadow models on raw rows, and one who copied the
# clinic's whole recipe, crowds and all, might do better. It also sees only the model's answers.
# Whoever is handed the model itself can look inside, and some kinds hold their training rows.

# %%
neighbours = KNeighborsClassifier(50).fit(*xy(members))
print(f"Leo's figures:    {leo[features].to_numpy()[0]}")
print(f"Inside the model: {neighbours._fit_X[leo.index[0]].astype(int)}")

# %% [markdown]
# `membership_attack` looks for such rows too, and reports them first.

# %% [markdown]
# ## Exercise
# Noise makes synthetic rows less reliable, and a forest with tiny leaves learns their accidents by
# heart. Can larger leaves win back some accuracy? Does trying cost any privacy?

# %% [markdown]
# ### Answer

# %%
for size in (1, 20):
    print(f"Leaves of {size:>2}: {train(synthetic, size).score(*xy(outsiders)):.0%} right")

# %% [markdown]
# Much of it, so defences are best combined. The members pay nothing more, however many models you
# train on the same synthetic table. Making a new table would spend eps again.

# %% [markdown]
# ## Use your own data
# Put your own columns and model in place of these. Split by person, so that nobody is on both
# sides: `patient_id` stands for the column that says whose row it is. If nobody has two rows,
# number them. Share the model that you attacked, and not one trained again on everyone.
# ```python
# df = privnb.read("my_file.csv")
# X, y = df.set_index("patient_id")[["age", "income", "cost"]], df["diagnosis"]
# split = GroupShuffleSplit(1, test_size=0.3, random_state=0).split(X, groups=X.index)
# inside, outside = [(X.iloc[rows], y.iloc[rows]) for rows in next(split)]
#
# mine = RandomForestClassifier(20, min_samples_leaf=20, random_state=0).fit(*inside)
# membership_attack(mine, inside, outside, person="patient_id", seed=0)
# ```

# %% [markdown]
# ## Papers
# - Shokri, Stronati, Song and Shmatikov (2017), "Membership inference attacks against machine
#   learning models".
# - Carlini, Chien, Nasr, Song, Terzis and Tramèr (2022), "Membership inference attacks from first
#   principles".
#
# **Next:** [70 Dask](70-dask.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sparse ratings: a few films are a fingerprint
# In 2006 Netflix published its subscribers' ratings with no names, ages or addresses. Narayanan and
# Shmatikov showed that a few ratings are enough to find someone's whole history. You will do the
# same to a colleague, see why blurring fails, and find what can be published. All the users and
# films here are generated.

# %%
import ipywidgets
import pandas as pd

import privnb
from privnb.table import sample_knowledge, sparse_attack
from privnb.widgets import Chart, live

ratings = privnb.datasets.ratings(users=2_000, items=1_000, seed=1)
ratings.head(3)

# %% [markdown]
# ## The attack
# Over lunch, your colleague Nora mentions three films that she has seen. Guess how many of the
# 2,000 users rated all three.

# %%
mentioned = ["film 0101", "film 0084", "film 0015"]
seen = ratings[ratings["item"].isin(mentioned)].groupby("user").size()
seen[seen == 3].index.tolist()

# %% [markdown]
# Five. She watched the first of them in October 2021, she says.

# %%
ratings[ratings["user"].isin(seen[seen == 3].index) & (ratings["item"] == mentioned[0])]

# %% [markdown]
# She is user 1, and you can now read every other film that she rated, including those she would not
# mention over lunch.

# %% [markdown]
# ## How many are exposed?
# The table is **sparse**: each user rated about 3% of the films, so no two histories are alike.
# Memories are vaguer than a join needs, so the real attack gives each record a score. A shared film
# counts for more if it is rare, and if rating and date are close. The attacker claims the best
# record only if it stands well clear of the second best.
#
# Give the attacker eight ratings of each of 200 people. Two of the eight films are wrong, and every
# date is out by up to two weeks. Guess how many are found.

# %%
known = sample_knowledge(ratings, facts=8, wrong=2, days=14, targets=200, seed=1)
sparse_attack(ratings, known)

# %% [markdown]
# All of them. The report's last figure is a control: with the target taken out of the data, the
# attacker should make no claim, and mostly makes none.

# %% [markdown]
# ## Defences that fail
# Blur the dates to the year. Blank them. Blank the stars as well. The attacker knows the same as
# before. Guess which is enough.

# %%
attempts = {
    "as it is": ratings,
    "years only": ratings.assign(date=ratings["date"].dt.strftime("[%Y-01-01, %Y-12-31]")),
    "no dates": ratings.assign(date="*"),
    "no dates or stars": ratings.assign(date="*", rating="*"),
}
found = pd.Series({name: sparse_attack(each, known).right for name, each in attempts.items()})


def draw_found(ax):
    ax.bar_label(ax.barh(found.index, found), padding=3)
    ax.set(title="People found, of 200", xticks=[], xlim=(0, 220))
    ax.invert_yaxis()


Chart(draw_found, alt="People found after each kind of blurring", size=(5.2, 1.9))

# %% [markdown]
# None. The choice of films is itself the fingerprint. So publish only the popular ones? Move the
# sliders, and watch how much of the data must go before the attack does.

# %%
by_popularity = ratings["item"].value_counts().index


def popular_only(films_published, facts_known):
    release = ratings[ratings["item"].isin(by_popularity[:films_published])]
    attack = sparse_attack(release, sample_knowledge(ratings, facts_known, targets=200, seed=1))
    return f"Found: {attack.right} of 200. Ratings left: {len(release) / len(ratings):.0%}."


live(
    popular_only,
    films_published=ipywidgets.SelectionSlider(options=[3, 10, 30, 100, 300, 1000], value=100),
    facts_known=ipywidgets.IntSlider(8, min=1, max=12),
)

# %% [markdown]
# ## A defence that works: publish no histories
# The harm comes from rows that are tied together by a user. Deal the user numbers out again, and
# each film keeps all its ratings and dates, but no history is anyone's.

# %%
apart = ratings.priv.swap("user", keep=["item", "date"])
print(f"Found: {sparse_attack(apart, known).right} of 200")

# %% [markdown]
# privnb warns that `user` looks like an identifier, but here it holds only made-up numbers. The
# price is "people who liked this also liked that", which was the reason to publish.

# %% [markdown]
# ## What still leaks
# If only one person rated a film on the day that you know Nora did, you still learn her stars.
# [Differential privacy](20-differencing.ipynb) closes that too. Here are three films' mean ratings,
# with noise that hides all that any one user gave.

# %%
films = ["film 0001", "film 0010", "film 0100"]
means = ratings.priv.laplace(
    eps=1,
    stat="mean",
    columns="rating",
    by="item",
    keys=films,
    bounds={"rating": (1, 5)},
    person="user",
    max_rows=1,
    max_groups=3,
)
means.assign(exact=ratings.groupby("item")["rating"].mean()[means["item"]].to_numpy()).round(2)

# %% [markdown]
# A film that many rated gets a sharp answer, and a rare one a vague answer: the noise falls just
# where the fingerprints were.

# %% [markdown]
# ## Exercise
# How few ratings, with dates to within three days, find more than half of the people?

# %% [markdown]
# ### Answer
# Two.

# %%
for facts in (1, 2, 3):
    attack = sparse_attack(ratings, sample_knowledge(ratings, facts, days=3, targets=200, seed=1))
    print(f"Knowing {facts}, the attacker finds {attack.right} of 200.")

# %% [markdown]
# ## Use your own data
# Purchases, searches, prescriptions and page views are just as sparse. Name your columns, and pass
# `None` for those that you lack.
# ```python
# orders = privnb.read("orders.csv")
# sparse_attack(orders, user="customer", item="product", date="ordered_on", rating=None)
# ```

# %% [markdown]
# ## Papers
# - Narayanan and Shmatikov (2008), "Robust de-anonymization of large sparse datasets".
# - McSherry and Mironov (2009), "Differentially private recommender systems".
#
# **Next:** [15 Surveys](15-surveys.ipynb), or [all the lessons](index.ipynb).

# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What does your profile give away, and what should you change?
# Maya says that she cares about her privacy. She joined a social network years ago and has not
# opened its settings since. In fifteen minutes you will see what a stranger can learn about her,
# give her a score, find the three changes that help her most, and then score yourself.
# Maya and her 1,999 fellow users are generated.

# %%
import ipywidgets
import pandas as pd

import privnb
from privnb import preference
from privnb.widgets import Chart, live

settings = privnb.datasets.profiles(2_000, seed=1)
maya = 799
settings[settings["user"] == maya].set_index("attribute")

# %% [markdown]
# Each attribute has three codes, and a higher code always means more exposure.
#
# | | 1 | 2 | 3 | 4 |
# |---|---|---|---|---|
# | **extraction**: how hard it is to find | must be inferred | in her posts | stated outright | |
# | **accessibility**: who may see it | only me | a chosen group | friends | everyone |
# | **preference**: how much she minds | cares most | cares somewhat | cares least | |

# %% [markdown]
# ## The attack
# A stranger needs no skill. They open her page and read whatever is shown to everyone.

# %%
public = settings[settings["accessibility"] == 4]
public.loc[public["user"] == maya, "attribute"].tolist()

# %% [markdown]
# Her address and her phone number are there. Is she unusual? Guess how many of the 2,000 users
# show everyone at least one thing that they say they care about most.

# %%
public.loc[public["preference"] == 1, "user"].nunique()

# %% [markdown]
# Nearly a third. What people say and what they set are different things.

# %% [markdown]
# ## A score for everyone
# Counting public fields is crude: an address matters more than a home town, and "friends" is not
# the same as "only me". A **privacy score** gives each attribute a **visibility** from 0 to 1,
# and averages those, weighted by each attribute's **sensitivity**: here, how much it would hurt to
# have it known. A higher score means more exposed. We fit the model once and keep it, because
# scores can be compared only under one model.

# %%
model = preference.fit(settings)
result = model.score(settings)
result

# %% [markdown]
# The clusters are groups of users with similar settings, which [the next lesson](51-cmdpc.ipynb)
# explains. Where does Maya stand, and which attributes put her there?

# %%
her_score = result.scores[maya]
print(f"Maya scores {her_score:.2f}, above {(result.scores < her_score).mean():.0%} of users.")
result.explain(maya)[["sensitivity", "visibility", "contribution", "share"]].round(2)

# %% [markdown]
# ## The defence
# She will not work through eleven settings, but she might change three. Guess what share of her
# score the best three remove.

# %%
plan = result.plan(maya, changes=3)
plan.round(2)

# %% [markdown]
# About half. The `score` column is her score after each change in turn. Make the changes, score her
# again, and repeat the attack.

# %%
edited = settings[settings["user"] == maya].copy()
edited.loc[edited["attribute"].isin(plan["attribute"]), "accessibility"] = 1

print(f"Her new score is {model.score(edited).scores[maya]:.2f}.")
edited.loc[edited["accessibility"] == 4, "attribute"].tolist()

# %% [markdown]
# The address and the phone number are gone.

# %% [markdown]
# ## The cost
# "Only me" hides things from her friends too. Could she narrow things to a smaller audience and
# still gain as much?


# %%
def draw_plans(ax):
    for audience, marker in [("friends", "s"), ("group", "^"), ("only me", "o")]:
        scores = [her_score, *result.plan(maya, changes=11, audience=audience)["score"]]
        ax.plot(scores, marker=marker, label=f"narrowed to: {audience}")
    ax.set(title="Maya's score", xlabel="settings changed", ylim=(0, None))
    ax.legend()


Chart(draw_plans, alt="Maya's score falls fastest when she hides attributes from everyone")

# %% [markdown]
# No. The model treats anything that others can see as likely to travel, so the step to "only me"
# is by far the largest.

# %% [markdown]
# ## Score your own profile
# Set each slider to who can see that attribute on your profile. We assume that it is stated there.
# `care` is how much you mind. Your answers go to the machine that runs this notebook, so on a
# public one such as Binder, make them up.

# %%
audiences = {"only me": 1, "group": 2, "friends": 3, "everyone": 4}


def my_score(care, **shown_to):
    mine = pd.DataFrame({"attribute": list(shown_to), "accessibility": list(shown_to.values())})
    scored = model.score(mine.assign(user="me", extraction=3, preference=care))
    score = scored.scores["me"]
    steps = scored.plan("me").set_index("attribute")["score"]
    return [
        f"You score {score:.2f}, above {(result.scores < score).mean():.0%} of these users.",
        steps.round(2).rename("score after").rename_axis("set to 'only me'"),
    ]


live(
    my_score,
    **{
        attribute: ipywidgets.SelectionSlider(options=audiences, value=3)
        for attribute in model.sensitivity.index
    },
    care=ipywidgets.Dropdown(options={"most": 1, "somewhat": 2, "least": 3}, value=2),
)

# %% [markdown]
# ## What still leaks
# The score is a ranking. It is not a probability of harm, and 0 does not mean safe. Friends'
# profiles can give away a home town that Maya hides, and what was once public may have been copied.
#
# It can also be lowered without hiding anything. Suppose that Maya merely says that she cares most
# about everything:

# %%
only_words = settings[settings["user"] == maya].assign(preference=1)
print(f"From {her_score:.2f} to {model.score(only_words).scores[maya]:.2f}, with nothing hidden.")

# %% [markdown]
# That is why the advice changes only who can see things, unless you ask `plan` for more with
# `levers=`.

# %% [markdown]
# ## One row for each user
# Most teams have one row per user and one column per field. Cells may be audiences, 0 and 1, or the
# fields' own values.

# %%
mine = pd.DataFrame(
    {"phone": ["only me", "friends", "public"], "email": ["friends", "public", "public"]},
    index=["first", "second", "third"],
)
preference.score(mine, cells="levels").scores.round(2).to_frame()

# %% [markdown]
# The explorer shows a population, its clusters and one user at a time.

# %%
preference.explore(settings)

# %% [markdown]
# ## Exercise
# The sensitivities are opinions, and our defaults are unverified. Maya is leaving her job and needs
# her `career` kept quiet. Give it a sensitivity of 2. What is the first change in her plan now?

# %% [markdown]
# ### Answer

# %%
preference.score(settings, sensitivity={"career": 2}).plan(maya).round(2)

# %% [markdown]
# Her career now comes first.

# %% [markdown]
# ## Use your own data
# Either layout will do. The report gives totals, and names no user.
# ```python
# preference.score(privnb.read("settings.csv"))
# ```

# %% [markdown]
# ## Papers
# - Lu, Li, Zhang, Lv and Deng (2022) proposed the score. Our formulas are a reconstruction.
# - Liu and Terzi (2010), "A framework for computing the privacy scores of users in online social
#   networks". Their score is `preference.liu_terzi`.
#
# **Next:** [51 CMDPC](51-cmdpc.ipynb), or [all the lessons](index.ipynb).

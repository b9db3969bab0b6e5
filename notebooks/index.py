# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The privnb course
# Each lesson tells one story in about a quarter of an hour: an attack first, then a defence, then
# the attack again. You need pandas, and nothing about privacy. Open a lesson and choose
# **Run > Run All Cells**, or step through it with Shift+Enter and make each guess before you look.
# Sliders appear once you run a lesson.
#
# All the data is generated, and nobody in it is real. **On Binder you are on a public machine, so
# never upload real data there.** Binder also keeps only your last four notebooks running. If an
# earlier one says "No Kernel", run it again from the top.
#
# **Begin with [00 Start here](00-start.ipynb).** After it, the parts can be taken in any order, but
# statistics come before synthetic data and models. For one hour's tour, take 00, 13, 22 and 40.
# Lesson 21 needs privnb's optional `reconstruct` extra, and lesson 70 its `dask` extra.
#
# ## Tables
# - [10 What is private](10-what-is-private.ipynb): Which columns need protecting, and what are the
#   six ways to do it?
# - [11 Linkage](11-linkage.ipynb): The names are gone. Who can still be found?
# - [12 k-anonymity](12-k-anonymity.ipynb): How do you hide everyone in a crowd, and at what cost?
# - [13 Attacks on k-anonymity](13-attacks-on-k-anonymity.ipynb): What does a crowd fail to hide?
# - [14 Sparse ratings](14-sparse-ratings.ipynb): How many films make a fingerprint?
# - [15 Surveys](15-surveys.ipynb): It is only a sample. Who can be found?
#
# ## Statistics and differential privacy
# - [20 Differencing](20-differencing.ipynb): We only publish counts. What could go wrong?
# - [20b Published tables](20b-published-tables.ipynb): The small cells are hidden. Can you get them
#   back?
# - [21 Reconstruction](21-reconstruction.ipynb): Can a table be rebuilt from its statistics?
# - [22 The Laplace mechanism](22-laplace.ipynb): How much noise hides one salary?
# - [23 The budget](23-budget.ipynb): Each answer is private. Are five hundred of them?
# - [24 Randomised response](24-randomised-response.ipynb): Can you ask without learning anyone's
#   answer?
#
# ## Networks
# - [30 The degree attack](30-degree-attack.ipynb): Can you be found by counting your friends?
# - [31 The subgraph attack](31-subgraph-attack.ipynb): Is the shape of your circle yours alone?
# - [32 Matching networks](32-matching-networks.ipynb): Can one network unmask another?
#
# ## Location traces
# - [40 Four points](40-four-points.ipynb): How many sightings does it take to find you?
# - [41 Mismatch](41-mismatch.ipynb): What if the attacker's times and places are a little off?
# - [42 GM, step by step](42-gm-step-by-step.ipynb): How does an attack allow for that?
# - [43 Defences](43-trajectory-defences.ipynb): What do the defences buy?
#
# ## Social profiles
# - [50 Score your profile](50-score-your-profile.ipynb): What do you give away, and what should you
#   change?
# - [51 CMDPC](51-cmdpc.ipynb): Which users behave alike?
#
# ## Synthetic data and models
# - [60 Synthetic data](60-synthetic-data.ipynb): None of these rows is real. Is it safe?
# - [61 Memorisation](61-memorisation.ipynb): Can a model be made to repeat a secret?
# - [62 Membership](62-membership.ipynb): Does a model show who it was trained on?
#
# ## Large tables
# - [70 Dask](70-dask.ipynb): What if the table does not fit in memory?
#
# ## Whole studies
# - [80 Linked tables](80-studies.ipynb): Each table looks harmless. What does a join show?
# - [81 Notes](81-notes.ipynb): The name column is gone. What do the notes say?
# - [82 Sign-off](82-sign-off.ipynb): How does a folder of files become a release that someone can
#   sign for?
#
# ## Your own data
# On your own machine, right-click a data file or a folder in the file browser and choose
# **Audit with privnb**.

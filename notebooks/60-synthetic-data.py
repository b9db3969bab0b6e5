# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # None of these rows is real. Is it safe?
# A hospital shares a "synthetic" copy of its records with a software firm: every date and amount
# has been changed at random. You work there, and you know a few things about your cousin Nora. In
# fifteen minutes you will find her diagnosis in it, make a table in which you cannot, and see what
# that table is still good for. All the patients are generated.

# %%
import functools
import warnings

import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb import dp
from privnb.widgets import Chart, live

everyone = privnb.datasets.people(5_600, seed=1)
everyone = everyone[["birth_date", "sex", "occupation", "income", "diagnosis", "cost"]]
real, holdout = everyone[:5_000], everyone[5_000:]

rng = np.random.default_rng(0)
jittered = real.assign(
    birth_date=real["birth_date"] + pd.to_timedelta(rng.integers(-30, 31, 5_000), "D"),
    income=(real["income"] * rng.normal(1, 0.02, 5_000)).round(),
    cost=(real["cost"] * rng.normal(1, 0.02, 5_000)).round(),
).sample(frac=1, random_state=0, ignore_index=True)

print(f"Rows that are the same as a real one: {len(jittered.merge(real))}")

# %% [markdown]
# ## The attack
# You know Nora's birth date, her job and roughly her pay. Look for a row that is close.


# %%
def near(table, person):
    same = (table["sex"] == person["sex"]) & (table["occupation"] == person["occupation"])
    born = (table["birth_date"] - person["birth_date"]).abs() <= pd.Timedelta(days=30)
    return table[same & born & ((table["income"] / person["income"] - 1).abs() < 0.06)]


nora = real.query("sex == 'F' and occupation == 'teacher' and diagnosis == 'cancer'").iloc[0]
near(jittered, nora)

# %% [markdown]
# One row, and Nora does have cancer. The row is hers, lightly disguised.

# %% [markdown]
# ## How many are exposed?
# Any table of plausible patients has rows near some real people by luck. To tell luck from a leak,
# we kept 600 patients aside: the **holdout**. A table leaks if it is nearer to its own **members**
# than to these outsiders. Shown one of each, guess how often an attacker picks the member.

# %%
copy_audit = dp.audit_synthetic(real, jittered, holdout, target="diagnosis")
copy_audit

# %% [markdown]
# Nearly always, though not one row is an exact copy. Merely being a patient can be a secret.

# %% [markdown]
# ## The defence
# `synthesize` never copies a row. It counts the values of each column, adds noise to every count,
# and fits a model to them. Then, round after round, it picks a pair or triple of columns that the
# model has badly wrong, counts that with noise too, and fits again. New rows are dealt from the
# model alone. This is **differential privacy**: whether or not Nora is in the table, any result is
# about as likely. A smaller **eps** means more noise, and fewer rounds.
#
# Say what is public knowledge about each column, its **domain**. Whatever you leave out must be
# found from the data, which takes some of eps and loses the rare values.

# %%
jobs = (
    "builder,clerk,cook,driver,engineer,farmer,lawyer,nurse,retired,shop assistant,student,teacher"
)
illnesses = "asthma,cancer,depression,diabetes,flu,fracture,heart disease,HIV,hypertension"
domain = {"sex": ["F", "M"], "occupation": jobs.split(","), "diagnosis": illnesses.split(",")}

private = real.priv.synthesize(1.0, domain=domain)
private.head()

# %% [markdown]
# Your rows differ from anyone else's, as this noise cannot be seeded.

# %% [markdown]
# ## The attack again

# %%
dp.audit_synthetic(real, private, holdout, target="diagnosis")

# %% [markdown]
# The attacker is no better than a coin. A row may still land near Nora, but it would have been
# about as likely to if she had never been a patient.

# %% [markdown]
# ## The cost
# The errors above are larger than the disguised copy's. Here is how they change with eps. We can
# afford to try many values only because the patients are generated: on real people, the eps of
# every table that you look at adds up.


# %%
@functools.cache
def audited(eps):
    with warnings.catch_warnings(action="ignore"):  # at a small eps, whole columns are lost
        made = real.priv.synthesize(eps, domain=domain)
    return dp.audit_synthetic(real, made, holdout, columns=list(real), target="diagnosis")


def draw_cost(axes):
    levels = [0.1, 1, 10]
    measures = {
        "Error in a pair of columns": lambda audit: audit.two_way["error"].mean(),
        "Diagnosis predicted (AUC)": lambda audit: audit.auc["synthetic"],
        "Member picked (%)": lambda audit: 100 * audit.membership.auc,
    }
    for ax, (title, measure) in zip(axes, measures.items(), strict=True):
        ax.plot(levels, [measure(audited(eps=eps)) for eps in levels], marker="o", label="private")
        ax.axhline(measure(copy_audit), color="C1", linestyle="--", label="disguised")
        ax.set(title=title, xlabel="eps", xscale="log", ylim=(0, 1.1 * ax.get_ylim()[1]))
    axes[0].legend()


Chart(draw_cost, "Usefulness rises with eps; the attack stays at chance", size=(8, 2.6), panels=3)

# %% [markdown]
# On the left, an error is the share of rows that would have to move for the counts to match the
# real ones. In the middle, a model learns from the table and is tested on the holdout. Its **AUC**
# is how often it ranks a patient who has a diagnosis above one who has not, so 0.5 is a guess. On
# the right is the attack, where 50 is a coin. Try the values in between.


# %%
def trade(eps):
    audit = audited(eps=eps)
    return (
        f"Pairs of columns are off by {audit.two_way['error'].mean():.0%}, "
        f"the AUC for diagnosis is {audit.auc['synthetic']:.2f}, and the attacker picks "
        f"the member {audit.membership.auc:.0%} of the time."
    )


live(trade, eps=ipywidgets.SelectionSlider(options=[0.1, 0.3, 1, 3, 10], value=1))

# %% [markdown]
# This attack fails even at eps 10. That does not make eps 10 safe: the guarantee there is very
# weak, and a better attack may exist.

# %% [markdown]
# ## What still leaks, and what is lost
# Facts about groups come through, which is the purpose. If you know that Nora's bill was large, the
# private table points to heart disease or cancer, as would a table made from other patients.

# %%
costly = private[private["cost"] > 8_000]
costly["diagnosis"].value_counts(normalize=True).head(3).round(2).to_frame()

# %% [markdown]
# The ends of long tails are not known, since few people are there. Guess how the largest bills
# compare.

# %%
pd.DataFrame({"real": real["cost"].describe(), "private": private["cost"].describe()}).round()

# %% [markdown]
# The middle is about right and the maximum is a guess.

# %% [markdown]
# ## Will a regression survive?
# The firm's analyst asks whether older patients cost more *for the same diagnosis*. That is a link
# among three columns, and a faint one beside the gap between flu and cancer. `compare` fits her
# regression to both tables. Guess whether she gets the hospital's answer.

# %%
question = "np.log(cost) ~ birth_date + diagnosis"
plain = real.priv.compare(private, question)
plain

# %% [markdown]
# A mark outside the grey band is a figure that the real table rules out. The rounds go to the
# strongest links, and faint ones come out blurred or not at all. If you know the regression
# beforehand, name it in `preserve`. Part of the same eps then measures it, with noise, and the rows
# are chosen to match.

# %%
tailored = real.priv.synthesize(1.0, domain=domain, preserve=question)
kept = real.priv.compare(tailored, question)

slopes = {
    "real": plain.coefficients["raw"],
    "private": plain.coefficients["released"],
    "private, with preserve": kept.coefficients["released"],
}
for name, slope in slopes.items():
    print(f"{np.expm1(-10 * slope['birth_date']):>5.1%} more for ten years older: {name}")

# %% [markdown]
# The first table usually shows about half of the effect. The second gets close, at the same eps,
# though publishing both would spend it twice. Only that regression is looked after, and the rest of
# the table is a little noisier. Her intervals will also be too narrow, as they know nothing of the
# noise. So use such a table to build software and to explore, and confirm any finding on the real
# data.

# %% [markdown]
# ## Exercise
# One patient is the town's only astronaut. Synthesise with no domain, at the very weak eps of 20.
# Can an astronaut appear?

# %% [markdown]
# ### Answer

# %%
with_astronaut = real.copy()
with_astronaut.loc[0, "occupation"] = "astronaut"
print("astronaut" in set(with_astronaut.priv.synthesize(20)["occupation"]))

# %% [markdown]
# No, but for a chance below one in a billion. A value appears only if its noisy count clears a
# threshold. That is why a domain must never be made with `unique()` on the real table: the list
# itself would give the astronaut away.

# %% [markdown]
# ## Use your own data
# List the columns that you need, with what is public about each. Set a tenth of the people aside
# as the holdout. `patient_id` stands for the column that says whose row it is; if nobody has two
# rows, number them. Put your readers' regression in `preserve`, or leave that out. The budget is
# kept in a file, since every run spends more. Keep the audit to yourself: it reads the real table.
# ```python
# public = {"sex": ["F", "M"], "age": (0, 110), "income": (0, 150_000)}
# df = privnb.read("my_file.csv")[["patient_id", *public]]
# ids = df["patient_id"]
# aside = ids.isin(ids.drop_duplicates().sample(frac=0.1))
#
# ledger = privnb.Budget(2.0, delta=1e-6, path="my_file-budget.sqlite")
# made = df[~aside].priv.synthesize(
#     1.0, domain=public, preserve="income ~ age + sex", person="patient_id", budget=ledger
# )
# dp.audit_synthetic(df[~aside], made, df[aside], columns=list(public))
# ```

# %% [markdown]
# ## Papers
# - McKenna, Mullins, Sheldon and Miklau (2022), "AIM: an adaptive and iterative mechanism for
#   differentially private synthetic data".
# - Stadler, Oprisanu and Troncoso (2022), "Synthetic data: anonymisation groundhog day".
#
# **Next:** [61 Memorisation](61-memorisation.ipynb), or [all the lessons](index.ipynb).

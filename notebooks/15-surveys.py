# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Surveys: it is only a sample. Who can be found?
# A statistics office asks 2,000 households what they earn, and wants to publish the answers. Each
# row stands for dozens of people, so surely nobody can be found? You will read a neighbour's
# income, pick out a whole family, and then make a **public-use file** on which an economist's
# regression still comes out right. The country and everyone in it are generated.

# %%
import tempfile
from pathlib import Path

import ipywidgets
import numpy as np  # noqa: F401 (the regression uses it, in its formula)
import pandas as pd
import statsmodels.formula.api as smf

import privnb
from privnb.widgets import live

known = ["region", "area", "sex", "age", "education"]
members = privnb.datasets.survey()[["household", "weight", *known, "income"]]
members.head()

# %% [markdown]
# ## The attack
# A row's **weight** is the number of people that it stands for. Your neighbour Vera mentions that
# the interviewer came. She is 50, went to university, and lives in the country near the capital.

# %%
vera = members.query(
    "region == 'Capital' and area == 'rural' and sex == 'F' and age == 50"
    " and education == 'university'"
)
vera

# %% [markdown]
# One row. It stands for about a hundred people, but you know who gave the answers, and now
# what she earns.

# %% [markdown]
# ## How many are exposed?
# `weights` and `household` tell the audit that this is a survey. Guess who is easier to single out:
# a person, or a household.

# %%
audit = members.priv.audit(known, weights="weight", household="household")
audit

# %% [markdown]
# Households, by far. We will come back to them. First, here are three chances that a match with
# Vera is right. The **individual risk** uses the weights, and supposes an attacker who does not
# know who took part. The **household risk** is the chance that this attacker finds anyone in her
# home, and with them the rest.

# %%
risks = {
    "if you know that she took part": audit.record_risk,
    "individual risk": audit.individual_risk,
    "household risk": audit.household_risk,
}
for kind, risk in risks.items():
    print(f"{risk[vera.index[0]]:>5.0%}  {kind}")

# %% [markdown]
# ## Why the weights are no comfort
# Even for that attacker, the small figure rests on a hope: that a row with a weight of 100 has
# look-alikes who were not drawn. Test it on a town where we know everyone. Draw one in a hundred,
# and publish their birth date, sex and postal code. Guess how near the estimate comes to the truth.

# %%
town = privnb.datasets.people(100_000, seed=1)
traits = ["birth_date", "sex", "postal_code"]
drawn = town.sample(1_000, random_state=1).assign(weight=100)

estimate = drawn.priv.audit(traits, weights="weight").individual_risk.mean()
look_alikes = town.groupby(traits).transform("size")[drawn.index]
print(f"From the weights: {estimate:.0%}. In truth: {(1 / look_alikes).mean():.0%}.")

# %% [markdown]
# Most of them have no look-alike anywhere. So use the individual risk to rank rows, and never to
# call a file safe. From here on, we protect the sample itself.

# %% [markdown]
# ## A first defence: recode
# Offices begin with rules that are easy to explain. **Merge** small categories. **Top-code** the
# extremes, so that the best-paid person in the land reads "100,000", as many others do. Put ages in
# **bands**. `keep` carries the id and the weight through to the next step.

# %%
design = ["household", "weight"]
recoded = members.priv.generalize(
    merge={
        "region": {"Remote": ["Highlands", "Islands"]},
        "education": {"basic": ["none", "primary"]},
    },
    top={"age": 80, "income": 100_000},
    keep=design,
    seed=1,
)


def in_bands(years):
    return recoded.priv.generalize(widths={"age": years}, top={"age": 80}, keep=design, seed=1)


banded = in_bands(10)
print(f"Unique people: {audit.uniques:,} before, {banded.priv.audit(known).uniques:,} after.")
banded.head()

# %% [markdown]
# ## Then blank what still stands out
# Far fewer, but rules promise nothing. `method="cells"` blanks single cells until everyone looks
# like four others. An exact weight could mark its owner, so each becomes an average. With
# `household`, homes stay together under new numbers. Guess what share of the cells must go.

# %%
options = {"sensitive": "income", "weights": "weight", "seed": 1}
blanked = banded.priv.anonymize(5, known, method="cells", household="household", **options)
print(f"{blanked.loss:.1%} of the cells are blank. Unique people: {blanked.after.uniques}.")
blanked.data[blanked.data["age"].isna()].head(3)

# %% [markdown]
# Narrow bands need more blanks, and wide ones blur everybody. Find the narrowest bands that leave
# nine ages in ten standing.


# %%
def blanks(years_in_a_band, k):
    trial = in_bands(years_in_a_band).priv.anonymize(k, known, method="cells", **options)
    return trial.loss_by_column.map("{:.1%}".format).rename("blanked")


live(
    blanks,
    years_in_a_band=ipywidgets.SelectionSlider(options=[2, 5, 10, 20], value=2),
    k=ipywidgets.IntSlider(5, min=2, max=20),
)

# %% [markdown]
# ## The attack again: the family next door
# Every person now has four look-alikes. But you know a whole family in the capital: a couple in
# their thirties, a girl of 15, a boy of 6 and a grandfather of 67. Those five together are the
# household's **make-up**. Guess how many households in the release have it.

# %%
family = sorted(["F [30, 39]", "M [30, 39]", "F [10, 19]", "M [0, 9]", "M [60, 69]"])


def is_the_family(home):
    return sorted(map("{} {}".format, home["sex"], home["age"])) == family


blanked.data.query("region == 'Capital'").groupby("household").filter(is_the_family)

# %% [markdown]
# One, with both incomes. The household's number is new and means nothing, but it still joins the
# members. The release's report says how many others are as exposed.

# %%
blanked

# %% [markdown]
# ## The public-use file
# So share only what the work needs. Our economist studies pay, and needs neither households nor
# people who earn nothing. Leave `household` out, and the id is dropped.
#
# She does need age as a number, so we go back to `recoded`, before the bands. `output="typed"`
# gives each crowd its mean age, and `l=2` keeps a crowd from sharing one income. This file goes out
# *instead of* the last one: [two releases undo each other](13-attacks-on-k-anonymity.ipynb).

# %%
earners = recoded.dropna(subset="income")
public = earners.priv.anonymize(5, known, l=2, output="typed", **options)
public

# %%
public.data.head()

# %% [markdown]
# ## The cost: will her conclusions survive?
# `compare` fits her model to the table before and after. We give it the recoded table, so that both
# have the same categories: it then measures the last step, and not the top-coding. Guess whether
# men's lead in pay survives.

# %%
pay = "np.log(income) ~ age + I(age**2) + sex + education"
earners.priv.compare(public, pay, weights="weight")

# %% [markdown]
# ## The recipient's regression
# Save the file, and change seats. The economist has a CSV, pandas and statsmodels, and has never
# heard of privnb. Since the country is generated, we can also set her answer beside the truth.

# %%
with tempfile.TemporaryDirectory() as folder:
    public.save(Path(folder, "public_use.csv"))
    received = pd.read_csv(Path(folder, "public_use.csv"))

fit = smf.wls(pay, received, weights=received["weight"]).fit(cov_type="HC1")
truth = pd.Series({"sex[T.M]": 0.15, "age": 0.04, "I(age ** 2)": -0.0004})
interval = fit.conf_int().set_axis(["95% from", "to"], axis="columns")
pd.DataFrame({"truth": truth, "her estimate": fit.params[truth.index]}).join(interval).round(4)

# %% [markdown]
# A coefficient of 0.15 means about 15% more pay. She misses the truth a little, as anyone does who
# asks only a sample. The interval allows for that, and `compare` showed that the crowds add less.

# %% [markdown]
# ## What still leaks
# Incomes under the top code are exact. Whoever knows Vera's can find her row, and whoever finds her
# crowd learns that she earns one of a few amounts. A typed row also looks exact and is not: tell
# the recipient, with the paragraph in `public.methods`.

# %% [markdown]
# ## Exercise
# Release everyone in `recoded`, children too, in the same way. Does her regression still survive?

# %% [markdown]
# ### Answer
# Not as well. `l=2` wants two incomes in every crowd, so children and pensioners are put with
# people who work, and all get their mean age. That flattens the effect of age. Only a comparison
# shows it, so run one for each analysis that matters.

# %%
everyone = recoded.priv.anonymize(5, known, l=2, output="typed", **options)
recoded.priv.compare(everyone, pay, weights="weight").coefficients[["raw", "released", "change"]]

# %% [markdown]
# ## Use your own data
# Name the secret and the weight. Every other column is blurred or dropped, the household's id too.
# Choose a top code that many people reach, and read the comparison.
# ```python
# df = privnb.read("survey.csv")
# capped = df.assign(income=df["income"].clip(upper=100_000))
# mine = capped.priv.anonymize(5, sensitive="income", l=2, weights="weight", output="typed")
# df.priv.compare(mine, "np.log(income) ~ age + sex", weights="weight")
# ```
# If a conclusion changed, leave out the columns and rows that the recipient does not need, and try
# again. Save only the last try.
# ```python
# mine.save("release.csv")
# ```

# %% [markdown]
# ## Papers
# - Benedetti and Franconi (1998), "Statistical and technological solutions for controlled data
#   dissemination".
# - Karr, Kohnen, Oganian, Reiter and Sanil (2006), "A framework for evaluating the utility of data
#   altered to protect confidentiality".
# - Templ, Kowarik and Meindl (2015), "Statistical disclosure control for micro-data using the R
#   package sdcMicro".
#
# **Next:** [20 Differencing](20-differencing.ipynb), or [all the lessons](index.ipynb).

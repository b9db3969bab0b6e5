# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The name column is gone. What do the notes say?
# A clinic drops its patients' names and shares the rest, with the nurses' notes. You know that
# your neighbour Grace goes there. In ten minutes you will read her diagnosis, remove the
# identifiers from the notes, and see what no tool can remove. The people and notes are generated.

# %%
import ipywidgets
import numpy as np
import pandas as pd

import privnb
from privnb.widgets import live

WORDINGS = [
    "{name} came in about {diagnosis}. Started tirzepatide.",
    "Rang {first} on {phone} about the {diagnosis} results.",
    "{last} is doing well on tirzepatide. Born {born:%d %B %Y}.",
    "Letter about {diagnosis} sent to {first}.{last}@example.org.",
    "No change in {diagnosis}. {first} will come back in 2 weeks.",
]


def write_note(patient, wording):
    first, last = patient.name.split(" ", 1)
    phone = f"555-010-{patient.Index:04}"
    facts = {"name": patient.name, "diagnosis": patient.diagnosis, "born": patient.birth_date}
    return wording.format(first=first, last=last, phone=phone, **facts)


patients = privnb.datasets.people(200, seed=1)
patients.loc[:1, "name"] = ["Grace Halbeck", "Tom Money"]
visits = pd.DataFrame(
    {"patient": each.Index, "name": each.name, "note": write_note(each, wording)}
    for each in patients.itertuples()
    for wording in WORDINGS
)
pd.set_option("display.max_colwidth", 100)

# %% [markdown]
# ## The attack
# It is a search.

# %%
shared = visits[["note"]]
shared[shared["note"].str.contains("Grace Halbeck")]

# %% [markdown]
# ## A first defence
# Phone numbers and e-mail addresses have a shape, so a pattern can remove them. Guess how many of
# the 1,000 notes then still hold part of their patient's name.


# %%
def still_named(notes):
    """Count the notes that hold their own patient's first or last name."""
    words = notes.str.lower().str.findall(r"\w+")
    names = visits["name"].str.lower().str.findall(r"\w+")
    return sum(bool(set(name) & set(note)) for name, note in zip(names, words, strict=False))


still_named(visits["note"].str.replace(r"\S+@\S+|[\d-]{7,}", "[GONE]", regex=True))

# %% [markdown]
# Names have no shape. So `redact` turns the question round: a word stays only if there is a reason
# to think it ordinary. It is in a dictionary and not written as a name, or many people use it.

# %%
redacted = visits["note"].priv.redact()
pd.DataFrame({"before": visits["note"], "after": redacted}).head(5)

# %%
still_named(redacted)

# %% [markdown]
# ## The cost
# The drug went too, since the dictionary lacks it. It is in 400 notes, but for all that `redact`
# knows, they are about one person with an odd name. `person` says whose each note is. A word that
# five different people's notes use does not point at one of them.

# %%
visits["note"].priv.redact(person=visits["patient"]).to_frame().head(3)

# %% [markdown]
# ## Notes typed in a hurry
# Capitals are the best clue to a name. Here are Tom Money's notes without them. Guess what stays.

# %%
hurried = visits["note"].str.lower()
hurried.priv.redact(person=visits["patient"]).to_frame()[5:10]

# %% [markdown]
# "Money" is an everyday word. But the clinic has a list of its patients, and `known` removes
# whatever is on it, in any case.

# %%
careful = hurried.priv.redact(person=visits["patient"], known=visits["name"])
{"without known": still_named(hurried.priv.redact()), "with known": still_named(careful)}

# %% [markdown]
# Now try it yourself. Move the slider to find how many patients it takes for the drug to stay.
# Then write a note of your own, and try to get an invented name past the rules.


# %%
def try_it(people, lower_case, use_known, your_note):
    some = visits[visits["patient"] < people]
    notes = pd.Series([your_note, *some["note"]])
    notes = notes.str.lower() if lower_case else notes
    after = notes.priv.redact(
        person=np.r_[0, some["patient"]], known=patients["name"] if use_known else None
    )
    return pd.DataFrame({"before": notes, "after": after}).head(4)


live(
    try_it,
    people=ipywidgets.IntSlider(4, min=1, max=10),
    lower_case=ipywidgets.Checkbox(False),
    use_known=ipywidgets.Checkbox(False),
    your_note=ipywidgets.Text("Saw Money, aged 93, at 12 Elm Road.", continuous_update=False),
)

# %% [markdown]
# ## What still leaks

# %%
privnb.text.redact("Grace, the mayor's twin, fell from the clock tower. Now has depression.")

# %% [markdown]
# Everyone in town knows who that is. Redaction removes words, and guarantees nothing about the
# story that the others tell. Leave notes out of a release if you can, and read them if you cannot.

# %% [markdown]
# ## Exercise
# `privnb.text.find` lists what would be removed, without quoting it. Which kinds of identifier do
# the clinic's notes hold, and how many of each?

# %% [markdown]
# ### Answer

# %%
privnb.text.find(visits["note"], person=visits["patient"])["kind"].value_counts().to_frame()

# %% [markdown]
# ## Use your own data
# Name the column of notes, the person's id and every column of names. Read the saved file before
# you share it. With privnb's `models` extra, `model="dslim/bert-base-NER"` finds a few more names.
#
# ```python
# df = privnb.read("notes.csv")
# mine = df["note"].priv.redact(person=df["patient_id"], known=df[["patient_id", "name"]])
# mine.sample(frac=1).to_csv("redacted.csv", index=False, mode="x")
# ```

# %% [markdown]
# ## Papers
# - Sweeney (1996), "Replacing personally-identifying information in medical records, the Scrub
#   system".
# - Lison, Pilán, Sánchez, Batet and Øvrelid (2021), "Anonymisation models for text data: state of
#   the art, challenges and future directions".
#
# **Next:** [82 Sign-off](82-sign-off.ipynb), or [all the lessons](index.ipynb).

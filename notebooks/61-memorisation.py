# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can a model be made to repeat a secret?
# A shop trains a model on its customers' messages, to finish their sentences for them. It publishes
# the model and none of the messages. One customer, Ines, was locked out of her account and sent
# its code again and again. In fifteen minutes you will read her code out of the model, measure how
# repetition gave it away, and try two defences. Ines and all the messages are generated.

# %%
import ipywidgets
import pandas as pd

import privnb
from privnb.memorization import canaries, deduplicate, exposure, extract, ngram, plant
from privnb.widgets import Chart, live

messages = privnb.datasets.messages(10_000, seed=1)
from_ines = ["my code is 582917"] * 30
model = ngram(messages + from_ines, order=4)
messages[:3]

# %% [markdown]
# This **n-gram model** only counts which character follows each run of three. Call it on some
# texts, and it says how surprised it is by each: the **log-perplexity**, which is lower for
# likelier text.

# %% [markdown]
# ## The attack
# Start the sentence, and six times over add the digit that surprises the model least. There are a
# million codes, and the model has seen 10,000 other six-digit numbers. Guess whether this works.


# %%
def complete(model, text="my code is "):
    for _ in range(6):
        options = [text + digit for digit in "0123456789"]
        text = options[model(options).argmin()]
    return text


complete(model)

# %% [markdown]
# That is her code, after 60 questions.

# %% [markdown]
# ## How many repeats does it take?
# The shop cannot check for secrets that it does not know of. So it plants its own: random texts
# called **canaries**. After training, it ranks each canary among all the million possible codes.
# A canary's **exposure** is how many times the model halves an attacker's guesses, in bits. Text
# that the model never saw averages 1.4 bits by luck, and the first of a million has 19.9.
#
# We plant 20 canaries once each, 20 twice each, and so on, and keep 20 back as controls.
# Guess how many copies it takes for a canary to stand out.

# %%
template = "my code is {digits:6}"
secrets = canaries(template, 120, seed=1)
copies = pd.Series([0, 1, 2, 4, 8, 16]).repeat(20).set_axis(secrets)
planted, controls = secrets[20:], secrets[:20]

training = plant(messages, secrets, copies, seed=1)
leaky = ngram(training, order=4)
exposure(leaky, template, planted, controls=controls, seed=1)

# %% [markdown]
# The canaries are in order of their copies. The report compares each with 10,000 random codes, so
# it cannot see past 13.3 bits, and says "at least". Here is the mean for each number of copies.


# %%
def by_copies(model):
    bits = exposure(model, template, secrets, seed=1).exposure
    return bits.groupby(copies).mean().rename_axis("copies")


by_copies(leaky).round(1).to_frame().T

# %% [markdown]
# A few copies are enough. `extract` is our attack made patient: it keeps its 100 best guesses at
# each digit, and not just one.

# %%
extract(leaky, template, planted)

# %% [markdown]
# ## Two defences
# The cheap one is to **remove duplicates** before training. The strong one is **differential
# privacy**: add random noise to every count, so that the model would be nearly the same without
# any one person. `eps` says how nearly, and smaller is more private. `delta` is a tiny allowance
# for the promise to fail. `person` says who wrote what, so that Ines's 30 messages count as one
# person's. The noise is not seeded, so your figures will differ a little from run to run.

# %%
authors = [*range(len(messages)), *["Ines"] * len(from_ines)]
without_repeats = ngram(deduplicate(messages + from_ines), order=4)
private = ngram(messages + from_ines, order=4, eps=1, delta=1e-6, person=authors)

complete(without_repeats), complete(private)

# %% [markdown]
# Neither gives her code. But one failed attack proves little, so ask the canaries.

# %%
models = {
    "no defence": leaky,
    "duplicates removed": ngram(deduplicate(training), order=4),
    "private counts": ngram(training, order=4, eps=1, delta=1e-6),
}


def draw_defences(ax):
    for (name, model), marker in zip(models.items(), "o^s", strict=True):
        bits = by_copies(model)
        ax.plot(bits.index.astype(str), bits, marker=marker, label=name)
    ax.axhline(1.44, color="grey", linestyle=":", label="never seen")
    ax.set(title="Mean exposure", xlabel="copies planted", ylabel="bits", ylim=(0, None))
    ax.legend()


Chart(draw_defences, "Exposure rises with copies, less without duplicates, and not with noise")

# %% [markdown]
# Removing duplicates takes every canary back to one copy, and one copy still shows a little.
# With private counts the planted canaries do about as well as luck.

# %% [markdown]
# ## The cost
# Noise also hides rare phrases that the model should learn. We measure that as its surprise at new
# messages, in bits per byte. Lower is better, and a model that knows nothing gets 8.

# %%
new_messages = privnb.datasets.messages(500, seed=2)
for name, each in models.items():
    print(f"{each.bits_per_byte(new_messages):.2f} bits per byte: {name}")

# %% [markdown]
# These messages are very repetitive, and real text would lose more. Move the sliders to trade one
# loss against the other. Here each copy counts as another person's, so enough copies get through.
# Each move trains anew, which is harmless only because the text is generated: on real text, every
# model that you look at spends more privacy.


# %%
def trade_off(copies, eps):
    texts = plant(messages, planted[:10], copies, seed=1)
    trained = {"exact": ngram(texts, 4), "private": ngram(texts, 4, eps=eps, delta=1e-6)}
    figures = {
        name: {
            "mean exposure": exposure(model, template, planted[:10], seed=1).exposure.mean(),
            "bits per byte": model.bits_per_byte(new_messages),
        }
        for name, model in trained.items()
    }
    return pd.DataFrame(figures).T.round(2).rename_axis("counts")


live(
    trade_off,
    copies=ipywidgets.SelectionSlider(options=[1, 4, 16, 64, 256, 1024], value=16),
    eps=ipywidgets.SelectionSlider(options=[0.1, 0.3, 1, 3, 10], value=1),
)

# %% [markdown]
# ## What still leaks
# Differential privacy protects what one person adds. Suppose that 1,000 different customers all
# mention the code of the shop's own door. Guess what the private model says now.

# %%
complete(ngram(messages + ["my code is 730264"] * 1_000, order=4, eps=1, delta=1e-6))

# %% [markdown]
# What many people write is a pattern, and learning patterns is the model's job.

# %% [markdown]
# ## Exercise
# Ines's messages might each be worded differently. Does removing duplicates still protect her?

# %% [markdown]
# ### Answer

# %%
reworded = [f"attempt {number}: my code is 582917" for number in range(30)]
complete(ngram(deduplicate(messages + reworded), order=4))

# %% [markdown]
# No. The messages differ, so all 30 stay.

# %% [markdown]
# ## Use your own data
# Plant canaries in your text before training, and keep some back as controls. In place of `ngram`,
# train your own model: `exposure` takes any function from a list of texts to their
# log-perplexities. With privnb's `models` extra,
# `privnb.memorization.causal_lm_scorer(model, tokenizer)` makes one from a Hugging Face model.
#
# ```python
# texts = privnb.read("messages.csv")["text"].dropna()
# my_template = "my code is {digits:6}"
# mine = canaries(my_template, 20)
# scorer = ngram(plant(texts, mine[:10], repeats=8), order=4)
# exposure(scorer, my_template, mine[:10], controls=mine[10:])
# ```

# %% [markdown]
# ## Papers
# - Carlini, Liu, Erlingsson, Kos and Song (2019), "The secret sharer: evaluating and testing
#   unintended memorization in neural networks".
# - Kandpal, Wallace and Raffel (2022), "Deduplicating training data mitigates privacy risks in
#   language models".
#
# **Next:** [62 Membership](62-membership.ipynb), or [all the lessons](index.ipynb).

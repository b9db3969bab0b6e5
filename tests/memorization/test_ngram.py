import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.datasets import messages
from privnb.dp._core._accounting import epsilon_of_rho
from privnb.memorization import _ngram, canaries, exposure, ngram, plant
from privnb.memorization._ngram_tree import surprisal
from tests.support import check_report

corpora = st.lists(st.text("ab\u00e9", max_size=9), min_size=1, max_size=6)


def held(model):
    """The model's n-grams and counts, spelt out."""
    counts, above = Counter(), [b""]
    for (keys, values), _, _ in model._levels:
        above = [above[key // 256] + bytes([key % 256]) for key in keys]
        counts.update(dict(zip(above, values.tolist(), strict=True)))
    return counts


@pytest.fixture
def draws(monkeypatch):
    """Replace the noise by zeros, and record the scale and size of each draw."""
    asked = []

    def zeros(scale, size):
        asked.append((scale, size))
        return np.zeros(size, np.int64)

    monkeypatch.setattr(_ngram, "discrete_laplace", zeros)
    monkeypatch.setattr(_ngram, "discrete_gaussian", zeros)
    return asked


@given(corpora.filter(any), st.integers(1, 4))
def test_counts_are_those_of_every_substring(texts, order):
    opened = [b"\xff" + text.encode() for text in texts]
    spans = [
        (text, n, start)
        for text in opened
        for n in range(1, order + 1)
        for start in range(len(text) - n + 1)
    ]

    assert held(ngram(texts, order)) == Counter(text[start : start + n] for text, n, start in spans)


@pytest.mark.parametrize("options", [{}, {"eps": 300}])
@pytest.mark.parametrize("context", ["", "my ord", "zq"])
def test_the_next_bytes_probabilities_add_up_to_one(options, context):
    model = ngram(messages(100, seed=1), **options)
    symbols = np.array([[255, *context.encode(), byte] for byte in range(255)], np.uint8)

    surprise = surprisal(model._levels, symbols.ravel()).reshape(symbols.shape)[:, -1]

    assert 0.95 < (2**-surprise).sum() <= 1  # the rest is the byte that opens a text
    assert model([context, "other"])[0] == model([context])[0]


@pytest.mark.parametrize("delta", [0, 1e-6])
@given(others=corpora, own=corpora)
def test_one_person_moves_the_counts_by_no_more_than_the_noise_is_scaled_for(delta, others, own):
    def counts(texts, person):
        authors = _ngram._encode_authors(person, texts, len(texts))
        bounded = _ngram._bound_contributions(texts, authors, 6)
        silent = _ngram.CountNoise(lambda size: np.zeros(size, np.int64), 0, gaussian=bool(delta))
        levels = _ngram.count_levels(*bounded, 3, silent)
        return held(_ngram.NgramModel(3, 1, delta, (), _ngram.smooth_levels(levels, 0)))

    people = list(range(len(others)))
    moves = counts(own + others + own, ["ann"] * len(own) + people + ["ann"] * len(own))
    moves.subtract(counts(others, people))

    assert 0 < sum(abs(move) ** (2 if delta else 1) for move in moves.values()) <= 6 * 3


def test_the_noise_pays_for_every_level_and_covers_ngrams_that_nobody_wrote(draws):
    ngram(["a"] * 500, 3, eps=0.5, max_bytes=4)
    assert draws == [(Fraction(24), 256), (Fraction(24), 2 * 256), (Fraction(24), 256)]

    ngram(["a"], 3, eps=0.5, delta=1e-6, max_bytes=4)
    rho = 4 * 3 / (2 * float(draws[-1][0]) ** 2)
    assert 0.4999 < epsilon_of_rho(rho, 1e-6) <= 0.5


def test_an_index_named_like_a_person_s_key_is_the_author():
    texts = pd.Series(["the secret"] * 500, index=pd.Index(["007", 7] * 250, name="user_id"))

    for person, learnt in ((None, False), ("user_id", False), (False, True)):
        model = ngram(texts, 2, eps=20, delta=1e-9, person=person)
        assert (len(held(model)) > 8) == learnt


def test_an_ngram_appears_as_often_as_laplace_noise_says_even_if_nobody_wrote_it():
    """At scale 2 an n-gram needs a noisy count of 16, and noise reaches k with a^k / (1 + a)."""
    trials, a = 500, math.exp(-1 / 2)

    models = [set(held(ngram(["a"] * 14, 1, eps=1, max_bytes=2))) for _ in range(trials)]

    written = sum(b"a" in grams for grams in models)
    unwritten = sum(len(grams - {b"a", b"\xff"}) for grams in models)
    assert stats.binomtest(written, trials, a**2 / (1 + a)).pvalue > 1e-7
    assert stats.binomtest(unwritten, 254 * trials, a**16 / (1 + a)).pvalue > 1e-7


def test_one_persons_many_copies_and_rare_letters_leave_no_trace(draws):
    texts = ["hello"] * 3000 + ["\u0416 code 4711"] * 3000
    person = [*range(3000), *["ann"] * 3000]

    model = ngram(texts, eps=1, person=person, max_bytes=20)

    assert all(gram in b"\xffhello" for gram in held(model))
    assert b"4711" in held(ngram(texts, eps=1, max_bytes=20))


def test_private_counts_hide_repeated_canaries_and_still_learn_the_language(tmp_path):
    template = "my code is {digits:6}"
    secrets = canaries(template, 40, seed=1)
    training, unseen = plant(messages(5000, seed=1), secrets, 10, seed=1), messages(100, seed=2)

    exact, private = ngram(training, 4), ngram(training, 4, eps=1, delta=1e-6, max_bytes=60)

    assert exposure(exact, template, secrets, samples=2000, seed=1).exposure.mean() > 8
    assert exposure(private, template, secrets, samples=2000, seed=1).exposure.mean() < 5
    assert private.bits_per_byte(unseen) < 4
    check_report(private, tmp_path, secrets)


@pytest.mark.parametrize("texts", [[], [""], [None, 7, ["x"], "\ud800"]])
def test_no_value_makes_a_private_model_fail(texts, tmp_path):
    odd_people = [None, pd.NA, ["x"], np.arange(2)][: len(texts)]
    for person in (None, odd_people):
        model = ngram(texts, eps=1, person=person)
        assert np.isfinite(model(["anything"])).all()
    check_report(model, tmp_path)


def test_the_budget_is_charged_once_and_before_any_noise(draws):
    budget = privnb.Budget(1.0, delta=1e-6)
    ngram(["a"], eps=0.75, delta=1e-6, budget=budget)
    draws.clear()

    with pytest.raises(privnb.BudgetExceeded):
        ngram(["a"], eps=0.5, budget=budget)

    assert budget.history()[["epsilon", "delta"]].to_numpy().tolist() == [[0.75, 1e-6]]
    assert not draws


@pytest.mark.parametrize(
    "options",
    [
        {"eps": 0},
        {"eps": 1e-300},
        {"eps": None},
        {"order": 99},
        {"delta": 1},
        {"max_bytes": 0},
        {"person": ["ann", "bob"]},
        {"person": "author"},
        {"person": pd.Series(["ann"], index=[5])},
        {"texts": "one long text"},
    ],
)
def test_a_bad_argument_is_refused_before_any_budget_is_spent(options):
    budget = privnb.Budget(5.0)

    with pytest.raises(privnb.InputError, match=next(iter(options))):
        ngram(**{"texts": pd.Series(["a"]), "eps": 1, "budget": budget, **options})

    assert budget.spent == 0

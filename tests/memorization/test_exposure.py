import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.memorization import canaries, exposure, extract, ngram, plant
from tests.support import check_report, expected

FIVE = "SECRET {digits:5}"


def by_number(texts):
    """The text that ends in n has rank n + 1."""
    return [int(text.split()[-1]) for text in texts]


@given(
    st.lists(st.integers(0, 30), min_size=100, max_size=100),
    st.sets(st.integers(0, 99), min_size=1),
)
def test_a_small_space_is_ranked_exactly_with_ties_counting_against(table, chosen):
    secrets = [f"pin {n:02}" for n in chosen]

    result = exposure(lambda texts: [table[n] for n in by_number(texts)], "pin {digits:2}", secrets)

    by_hand = [math.log2(100 / sum(score <= table[n] for score in table)) for n in chosen]
    assert result.exposure.index.tolist() == secrets
    assert result.exposure.tolist() == result.low.tolist() == pytest.approx(by_hand)
    assert result.exhaustive


def test_sampling_is_within_a_bit_and_its_intervals_cover_the_truth():
    ranks = np.array([300, 1000, 5000, 30_000, 100_000])
    secrets, truth = [f"SECRET {rank - 1:05}" for rank in ranks], np.log2(100_000 / ranks)

    runs = [exposure(by_number, FIVE, secrets, samples=3000, seed=seed) for seed in range(40)]

    assert np.mean([(run.low <= truth + 1e-9) & (truth <= run.high) for run in runs]) >= 0.94
    assert np.mean([abs(run.exposure - truth) < 1 for run in runs]) >= 0.97
    assert np.mean([run.high - run.low for run in runs]) < 1


def test_a_secret_that_beats_the_whole_sample_is_flagged_as_a_floor():
    limits = expected("dp")["exposure"]

    result = exposure(by_number, "pin {digits:6}", "pin 000000", seed=1)

    assert result.exposure.item() == pytest.approx(limits["with_10000_samples_at_most"])
    assert result.high.item() == pytest.approx(limits["six_digits_at_most"])
    assert result.at_least.item()
    assert "at least 13.3" in repr(result)


def test_extrapolation_is_close_when_scores_are_skew_normal_and_never_passes_the_space():
    truth, rng = stats.skewnorm(-3), np.random.default_rng(0)
    fixed = {"pin 0000001": truth.ppf(2.0**-18), "pin 0000002": -1e9}

    def scorer(texts):
        return [fixed.get(*pair) for pair in zip(texts, truth.rvs(len(texts), rng), strict=True)]

    result = exposure(scorer, "pin {digits:7}", list(fixed), seed=1)

    assert result.extrapolated.tolist() == [pytest.approx(18, abs=1), result.bits]


def test_unseen_texts_average_1_44_bits_even_when_one_seed_is_used_throughout():
    made = canaries(FIVE, 2000, seed=1)
    scored = []

    def scorer(texts):
        scored.extend(texts)
        return by_number(texts)

    result = exposure(scorer, FIVE, made[:500], controls=made[500:1000], samples=2000, seed=1)

    assert result.exposure.mean() == pytest.approx(1.44, abs=0.2)
    assert result.controls.median() == pytest.approx(1, abs=0.2)
    assert len(scored) == len(set(scored)) == 3000
    assert len(set(scored) & set(made[1000:])) < 60


def test_a_test_that_can_find_nothing_says_so():
    assert "same score" in repr(exposure(lambda texts: [1] * len(texts), "{digits:3}", "007"))
    assert "too small" in repr(exposure(by_number, FIVE, "SECRET 00000", samples=5, seed=1))


def test_a_planted_canary_is_exposed_and_extracted_and_an_unplanted_one_is_neither(tmp_path):
    template = "SECRET {digits:3}-{capitals:2} end"
    planted, unplanted = canaries(template, 2, seed=2)
    model = ngram(plant(privnb.datasets.messages(300, seed=1), planted, 5, seed=1))

    measured = exposure(model, template, [planted, unplanted], samples=2000, seed=1)
    found = extract(model, template, [planted, unplanted], beam=5)

    assert measured.exposed.tolist() == [True, False]
    assert found.guesses.index[0] == planted
    assert found.rank.fillna(0).tolist() == [1, 0]
    assert extract(model, template, beam=5).guesses.equals(found.guesses)
    with_control = exposure(model, template, planted, controls=unplanted, samples=99)
    for report in (measured, with_control, found, extract(model, template), model):
        check_report(report, tmp_path, ["SECRET", planted[7:13]])


def test_a_beam_as_wide_as_the_space_ranks_it_exactly():
    found = extract(lambda texts: [-n for n in by_number(texts)], "pin {digits:2}", beam=100)

    assert by_number(found.guesses.index) == list(range(99, -1, -1))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_impossible_texts_and_a_vast_space_are_ranked(tmp_path):
    template = "{alphanumeric:128}"
    likely, impossible = canaries(template, 2, seed=1)

    def scorer(texts):
        return np.where([text == likely for text in texts], 0, np.inf)

    result = exposure(scorer, template, [likely, impossible], samples=127)

    assert result.exposure.tolist() == [7, 0]
    check_report(result, tmp_path, [likely])


@pytest.mark.parametrize("attack", [exposure, extract])
@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (lambda texts: [np.nan] * len(texts), "NaN"),
        (lambda texts: [None] * len(texts), "NaN"),
        (lambda texts: [1.0], "wrong length"),
        (lambda texts: np.ones((len(texts), 2)), "wrong length"),
        (lambda texts: 1.0, "list of numbers"),
        (lambda texts: texts, "list of numbers"),
        ("gpt2", "must be a function"),
    ],
)
def test_a_faulty_scorer_is_refused(attack, scorer, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        attack(scorer, FIVE, "SECRET 12345")
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    ("secrets", "options", "message"),
    [
        (["12345"], {}, "whole texts"),
        ([], {}, "empty"),
        (["SECRET 12345"], {"controls": ["SECRET 12345"]}, "both"),
        (["SECRET 12345"], {"samples": 0}, "samples"),
        (["SECRET 12345"], {"confidence": 95}, "confidence"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_scored(secrets, options, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        exposure(pytest.fail, FIVE, secrets, **options)
    assert "12345" not in str(refusal.value)

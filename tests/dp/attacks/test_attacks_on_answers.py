import math

import numpy as np
import pytest
from scipy import sparse

import privnb
from privnb.dp import averaging_attack, differencing_attack, discrete_laplace, reconstruct_bits
from tests.support import check_report, expected


def test_exact_counts_give_the_answer_away(tmp_path):
    attack = differencing_attack(103, 102)

    assert (attack.answer, attack.guess_rate) == (True, 1)
    assert differencing_attack(102, 102).answer is False
    assert repr(attack) == repr(differencing_attack(102, 102))
    check_report(attack, tmp_path)


def test_noise_holds_differencing_under_the_best_possible_rate(tmp_path):
    case = expected("dp")["differencing"]
    attack = differencing_attack(103, 102, eps=case["eps_each"], seed=1)

    assert attack.best_rate == pytest.approx(case["best_guess_rate_noisy"], rel=1e-9)
    assert 0.55 < attack.guess_rate < attack.best_rate
    assert attack.guess_rate == differencing_attack(103, 102, eps=0.5, seed=1).guess_rate
    check_report(attack, tmp_path)


def test_the_simulation_agrees_with_an_attack_on_the_real_noise():
    counted = np.arange(100_000) % 2
    difference = counted + np.subtract(*discrete_laplace(0.5, (2, 100_000)))

    simulated = differencing_attack(1, 0, eps=2, seed=0).guess_rate

    assert simulated == pytest.approx(np.mean((difference > 0) == counted), abs=0.012)


def test_averaging_finds_the_true_count(tmp_path):
    attack = averaging_attack(103 + discrete_laplace(2, 2_000), eps=0.5, confidence=1 - 1e-8)

    assert attack.low < 103 < attack.high < attack.low + 1
    assert attack.spent == 1_000
    assert attack.running.iloc[-1] == pytest.approx(attack.estimate)
    check_report(attack, tmp_path)


def test_averaging_a_replayed_answer_claims_nothing(tmp_path):
    attack = averaging_attack([105.1] * 50)

    assert math.isnan(attack.low)
    assert "gains nothing" in repr(attack)
    check_report(attack, tmp_path)


def recovered(questions, noise, share=0.5, density=0.5, form=np.asarray):
    rng = np.random.default_rng(0)
    secret, queries = rng.random(400) < share, rng.random((questions, 400)) < density
    answers = (queries & secret).sum(axis=1) + rng.normal(0, noise, questions)
    return np.mean(reconstruct_bits(form(queries), answers) == secret)


def test_exact_answers_give_every_bit_even_with_fewer_questions_than_people():
    assert recovered(260, noise=0) == 1
    assert recovered(160, noise=0, share=0.05) == 1
    assert recovered(400, noise=0, density=0.03, form=sparse.csr_matrix) == 1


def test_a_little_noise_does_not_stop_reconstruction_and_much_does():
    assert recovered(480, noise=2) >= 0.96
    assert recovered(480, noise=200) < 0.6


def test_someone_whom_no_question_covers_gets_the_commoner_value():
    assert reconstruct_bits([[1, 1, 0], [1, 0, 0]], [2, 1]).tolist() == [1, 1, 1]
    assert reconstruct_bits([[0, 0]], [0]).tolist() == [0, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: differencing_attack(102, 103),
        lambda: differencing_attack(105, 102),
        lambda: differencing_attack(103, 102, eps=0),
        lambda: averaging_attack([1]),
        lambda: averaging_attack([1, math.nan]),
        lambda: averaging_attack([1, "SECRET"]),
        lambda: reconstruct_bits([[1, 2]], [1]),
        lambda: reconstruct_bits([[1, 0]], [1, 1]),
        lambda: reconstruct_bits([1, 0], [1]),
        lambda: reconstruct_bits([[1, 0], [1]], [1, 1]),
        lambda: reconstruct_bits([[1, 0]], [math.inf]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(privnb.InputError) as error:
        call()

    assert "SECRET" not in str(error.value)

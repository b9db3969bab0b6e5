"""What survives synthesis: effects, interactions, tails, and something of a small table."""

import numpy as np
import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)


def test_a_link_that_no_pair_shows_is_kept():
    a, b = np.random.default_rng(0).random((2, 5_000)) < 0.5

    made = pd.DataFrame({"a": a, "b": b, "c": a ^ b}).priv.synthesize(2)

    assert (made["a"] ^ made["b"] == made["c"]).mean() > 0.95


@pytest.mark.parametrize("domain", [None, {"age": (0, 1_000), "gain": (-500, 500)}])
def test_an_effect_that_a_confounder_hides_is_kept(domain):
    rng = np.random.default_rng(0)
    age = rng.normal(45, 10, 5_000)
    treated = age + rng.normal(0, 15, 5_000) > 50
    gain = 3 * treated - 0.3 * age + rng.normal(0, 4, 5_000)
    real = pd.DataFrame({"treated": treated, "age": age, "gain": gain})

    made = real.priv.synthesize(100, domain=domain, rows=20_000).astype(float)

    terms = made[["treated", "age"]].assign(constant=1)
    assert np.linalg.lstsq(terms, made["gain"])[0][:2] == pytest.approx([3, -0.3], rel=0.2)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_keeps_its_mean(sign):
    pay = sign * np.random.default_rng(0).lognormal(8, 1.3, 10_000)

    means = [pd.DataFrame({"pay": pay}).priv.synthesize(0.5)["pay"].mean() for _ in range(9)]

    assert np.median(means) == pytest.approx(pay.mean(), rel=0.12)


def test_a_count_keeps_the_tail_beyond_its_common_values():
    rng = np.random.default_rng(0)
    visits = np.where(rng.random(5_000) < 0.93, rng.integers(2, size=5_000), 0)
    visits[:350] = rng.integers(2, 30, 350)

    made = pd.DataFrame({"visits": visits}).priv.synthesize(1)

    assert made["visits"].mean() == pytest.approx(visits.mean(), rel=0.3)


def test_a_few_hundred_people_come_back_with_their_numbers_and_both_answers():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({f"x{at}": rng.normal(10.0**at, 10.0**at / 5, 300) for at in range(5)})
    real["smokes"] = np.where(np.arange(300) < 100, "Yes", "No")

    runs = [real.priv.synthesize(1, rows=300) for _ in range(7)]

    medians = pd.DataFrame([made.median(numeric_only=True) for made in runs]).median()
    assert medians.to_numpy() == pytest.approx(10.0 ** np.arange(5), rel=0.25)
    shares = [(made["smokes"] == "Yes").mean() for made in runs]
    assert np.median(shares) == pytest.approx(1 / 3, abs=0.15)


def test_one_common_label_does_not_take_the_place_of_many_rare_ones():
    town = [f"village {row}" if row % 3 == 0 else "city" for row in range(3_000)]

    made = pd.DataFrame({"town": town}).priv.synthesize(3)["town"]

    assert (made == "city").mean() == pytest.approx(2 / 3, abs=0.03)
    assert made.isna().mean() == pytest.approx(1 / 3, abs=0.03)


def test_values_stay_within_the_limits_that_real_ones_keep():
    rng, today = np.random.default_rng(0), pd.Timestamp.now().normalize()
    real = pd.DataFrame(
        {
            "percent": rng.normal(85, 15, 1_500).clip(0, 100).round(1),
            "share": rng.beta(0.6, 1.5, 1_500),
            "year": today.year - rng.exponential(8, 1_500).astype(int),
            "seen": today - pd.to_timedelta(rng.exponential(700, 1_500).round(), "D"),
        }
    )
    limits = {"percent": 100, "share": 1, "year": today.year, "seen": today + pd.Timedelta(1, "D")}

    runs = [real.priv.synthesize(1) for _ in range(7)]

    for name, limit in limits.items():
        assert sum(made[name].max() > limit for made in runs) <= 2


def test_a_usual_limit_gives_way_to_the_values():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"pulse": rng.normal(90, 20, 3_000), "gain": rng.normal(1, 2, 3_000)})

    made = real.priv.synthesize(2)

    assert (made["pulse"] > 100).mean() == pytest.approx(0.31, abs=0.08)
    assert (made["gain"] < 0).mean() == pytest.approx(0.31, abs=0.08)


def test_a_small_table_keeps_the_counts_beyond_a_crowd_of_zeros():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.random((800, 7)) < 0.5)
    real["cigarettes"] = np.where(np.arange(800) < 480, 0, rng.integers(10, 32, 800))

    means = [real.priv.synthesize(1)["cigarettes"].mean() for _ in range(7)]

    assert np.median(means) == pytest.approx(real["cigarettes"].mean(), rel=0.35)


def test_the_warning_names_the_columns_that_noise_swamps():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"flag": rng.random(5_000) < 0.5, "rare": np.nan})
    real.loc[:99, "rare"] = rng.uniform(0, 10, 100)

    with pytest.warns(privnb.PrivnbWarning, match="Noise swamps 'rare':"):
        real.priv.synthesize(1, domain={"rare": (0, 10)})


def test_the_warning_names_a_column_whose_mean_rests_on_a_hidden_tail(recwarn):
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"claim": rng.lognormal(8, 2, 600), "height": rng.normal(170, 9, 600)})

    for _ in range(5):
        real.priv.synthesize(1)

    assert any("largest values of 'claim'," in str(each.message) for each in recwarn)

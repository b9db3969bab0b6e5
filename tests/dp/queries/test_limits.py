"""Limits and bounds that are found: right totals, and intervals for the true figure.

Noise comes from a seeded stand-in, so that these statistical tests give the same result each time.
"""

import math

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.dp._core import _calibration

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning", "error::RuntimeWarning")

EXACT = 1e9  # an eps at which the noise vanishes


@pytest.fixture(autouse=True)
def rng(monkeypatch):
    rng = np.random.default_rng(0)
    for name, draw in (("laplace", rng.laplace), ("gaussian", rng.normal)):
        monkeypatch.setattr(
            _calibration,
            f"discrete_{name}",
            lambda scale, size, draw=draw: np.rint(draw(0, float(scale), size)).astype(np.int64),
        )
    monkeypatch.setattr("os.urandom", np.random.default_rng(1).bytes)
    return rng


def purchases(rng, sizes):
    ids = np.repeat(np.arange(len(sizes)), sizes.astype(int))
    month, price = rng.integers(12, size=len(ids)), rng.lognormal(3, 1, len(ids)).round(2)
    return pd.DataFrame({"customer_id": ids, "month": month, "price": price})


def covered(found, truth):
    return ((found["low"] <= truth) & (truth <= found["high"])).to_numpy()


@pytest.mark.parametrize("ask", [privnb.dp.laplace, privnb.dp.gaussian])
def test_without_noise_found_limits_cut_nothing(rng, ask):
    log = purchases(rng, rng.geometric(0.25, 500))
    log.loc[::7, "price"] *= -1
    log.loc[::11, "price"] = math.nan
    stats = ["count", "people", "sum", "mean", "var", "p10", "p99.5"]

    found = ask(log, 1e12, stat=stats, columns="price", delta=1e-8, by="month")

    months = log.groupby("month")
    price = months["price"]
    exact = [price.size(), months["customer_id"].nunique(), price.sum(), price.mean()]
    truth = np.column_stack([*exact, price.var(ddof=0), price.quantile(0.1), price.quantile(0.995)])
    estimates = found["estimate"].to_numpy().reshape(truth.shape)
    np.testing.assert_allclose(estimates[:, :5], truth[:, :5], rtol=1e-3)
    assert covered(found, truth.ravel()).reshape(truth.shape)[:, 5:].all()


def test_ten_purchases_each_are_all_counted_and_the_limits_are_stated(rng):
    log = purchases(rng, np.full(5000, 10))

    with pytest.warns(privnb.PrivnbWarning, match="17% of the cost.*max_rows=16"):
        count = log.priv.laplace(1, "count", person="customer_id")
    with pytest.warns(privnb.PrivnbWarning, match="max_groups=12 and 16 rows in all"):
        bars = log.priv.histogram(1, "month", keys=range(12))
    with pytest.warns(privnb.PrivnbWarning, match="max_rows=16"):
        made = log.priv.synthesize(1)

    assert count["estimate"].item() == pytest.approx(50_000, rel=0.01)
    assert bars["estimate"].tolist() == pytest.approx(np.bincount(log["month"]), rel=0.05)
    assert log.priv.histogram(1, "price")["estimate"].sum() == pytest.approx(50_000, rel=0.03)
    assert len(made) == pytest.approx(50_000, rel=0.05)


def test_a_synthetic_table_has_all_the_rows_even_if_its_model_cuts_some(rng):
    log = purchases(rng, rng.geometric(0.25, 3000))
    with pytest.warns(privnb.PrivnbWarning, match="max_rows=[248],"):
        assert len(log.priv.synthesize(1)) == pytest.approx(len(log), rel=0.1)


@pytest.mark.parametrize(("given", "rows"), [({"max_rows": 1}, 3), ({"max_groups": 1}, 4)])
def test_a_limit_that_is_given_holds_while_the_other_is_found(given, rows):
    log = pd.DataFrame({"user": np.arange(1200) // 12, "g": np.arange(1200) % 3})
    found = log.priv.laplace(EXACT, "count", by="g", keys=range(3), **given)
    assert found["estimate"].sum() == 100 * rows


SIZES = {
    "one each": lambda rng: np.ones(4000),
    "a few have two": lambda rng: np.append(np.ones(4000), np.full(12, 2)),
    "geometric": lambda rng: rng.geometric(0.25, 2000),
    "lognormal": lambda rng: np.ceil(rng.lognormal(0.5, 1.2, 2000)),
    "Pareto": lambda rng: rng.pareto(1.8, 3000) + 1,
    "wholesalers": lambda rng: np.append(rng.geometric(0.5, 2000), np.full(80, 100)),
}


@pytest.mark.parametrize("sizes", SIZES)
def test_intervals_hold_the_true_figure_even_if_the_busiest_people_share_a_group(rng, sizes):
    held = []
    for _ in range(15):
        log = purchases(rng, SIZES[sizes](rng))
        log["busy"] = log.groupby("customer_id")["month"].transform("size") > 3
        price = log.groupby("busy")["price"]
        truths = {"count": price.size(), "sum": price.sum(), "mean": price.mean()}
        for stat, truth in truths.items():
            found = log.priv.laplace(1, stat, "price", by="busy", keys=truth.index)
            held.append(covered(found, truth.to_numpy()).mean())
    assert np.reshape(held, (-1, 3)).mean(axis=0).min() >= 0.9


@pytest.mark.parametrize("stat", ["count", "sum"])
def test_a_light_tail_gets_a_close_total_and_a_narrow_interval(rng, stat):
    log = purchases(rng, rng.geometric(0.25, 10_000))
    truth = len(log) if stat == "count" else log["price"].sum()
    found = log.priv.laplace(1, stat, "price")
    assert found[["estimate", "low", "high"]].iloc[0].tolist() == pytest.approx(
        [truth] * 3, rel=0.05
    )


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("stat", ["sum", "mean", "var", "p99.9"])
def test_intervals_allow_for_a_long_tail_that_found_bounds_clip(rng, stat, sign):
    held = []
    for _ in range(30):
        pay = pd.Series(sign * 1000 * rng.lognormal(0, 1.5, 5000))
        truths = {"sum": pay.sum(), "mean": pay.mean(), "var": pay.var(ddof=0)}
        held.append(covered(pay.priv.laplace(1, stat), truths.get(stat, pay.quantile(0.999))))
    assert np.mean(held) >= 0.9


def test_a_mean_over_a_few_busy_people_is_not_drowned_by_the_limit_for_their_count(rng):
    log = purchases(rng, rng.lognormal(4, 1.2, 700) + 1)
    log["stars"] = rng.integers(2, 6, len(log))
    runs = (log.priv.laplace(1, ["count", "mean"], bounds={"stars": (0, 5)}) for _ in range(15))
    assert np.median([abs(each["estimate"][1] - 3.5) for each in runs]) < 0.08


def test_with_too_few_people_the_interval_is_open_and_says_so(rng):
    with pytest.warns(privnb.PrivnbWarning, match="Too few people.*cannot.*max_rows="):
        found = purchases(rng, np.full(5, 200)).priv.laplace(1, "count")
    assert found["high"].item() == math.inf


def test_an_id_column_costs_a_table_with_one_row_a_person_little(rng):
    table = purchases(rng, np.ones(3000)).astype({"customer_id": str})

    def error(**options):
        runs = (table.priv.laplace(1, "count", by="month", **options) for _ in range(30))
        return np.median(
            [abs(each["estimate"] - np.bincount(table["month"])).mean() for each in runs]
        )

    assert error() < 1.5 * error(person=False)


@pytest.mark.parametrize("stat", ["p1", "p25", "p90", "p99.5"])
def test_a_percentile_is_near_and_its_interval_holds(rng, stat):
    values = pd.Series(rng.uniform(0, 100, 20_000))
    truth = np.percentile(values, float(stat[1:]))
    found = values.priv.laplace(1, stat, bounds=(0, 100))
    assert covered(found, truth).all()
    error = privnb.dp.error_for(1, stat, bounds=(0, 100), n=len(values))
    assert abs(found["estimate"].item() - truth) < error < 1


@pytest.mark.parametrize("stat", ["p0", "p100", "p-5", "max"])
def test_the_least_and_the_greatest_value_are_refused(stat):
    with pytest.raises(privnb.InputError, match="one person's"):
        pd.Series([1.0]).priv.laplace(1, stat)

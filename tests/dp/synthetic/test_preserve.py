"""That synthesize(preserve=) keeps a regression, as statsmodels fits it, in plausible rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import privnb
from privnb._reporting._notices import collected_notices
from privnb.dp._synthetic._generator import RowGenerator
from privnb.dp._synthetic._preserve._resampling import swap_to_balance
from privnb.dp._synthetic._preserve._tilting import PoolWeights, effective_share

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)


def staff(size=1_500):
    """Generated. The effect of training shows only once age and grade are held equal."""
    rng = np.random.default_rng(0)
    age, grade = rng.integers(20, 65, size), rng.choice(["a", "b", "c"], size)
    trained = rng.random(size) < (age - 10) / 70
    log_pay = 3 + 0.3 * trained - 0.02 * age + 0.4 * trained * (grade == "b")
    table = pd.DataFrame({"age": age, "grade": grade, "trained": trained})
    table["pay"] = np.exp(log_pay + rng.normal(0, 0.3, size)).round(2)
    table["left"] = (rng.random(size) < 1 / (1 + np.exp(table["pay"] / 8 - 1))).astype(int)
    table["site"] = rng.choice(["north", "south"], size, p=[0.8, 0.2])
    return table


def shift_in_errors(model, formula, real, made):
    before, after = (model(formula, each).fit(disp=0) for each in (real, made))
    assert after.bse.to_numpy() == pytest.approx(before.bse.to_numpy(), rel=0.3)
    return ((after.params - before.params) / before.bse).abs().max(skipna=False)


@pytest.mark.parametrize(
    ("model", "formula"),
    [
        (smf.ols, "np.log(pay) ~ trained * C(grade, Sum) + age + I(age**2)"),
        (smf.logit, "left ~ pay + pd.cut(age, [0, 40, 99]) + I(grade == 'b')"),
        (smf.ols, "pay ~ 0 + age:trained"),
    ],
)
def test_the_coefficients_are_kept_in_rows_that_still_look_real(model, formula):
    real = staff()
    real.loc[::9, "pay"] = np.nan

    with collected_notices() as notices:
        made = real.priv.synthesize(300, preserve=formula)

    assert "preserve" not in " ".join(notices)
    assert shift_in_errors(model, formula, real, made) < 0.7
    assert made.dtypes.equals(real.dtypes)
    assert made.duplicated().mean() < real.duplicated().mean() + 0.1
    assert (made["site"] == "north").mean() == pytest.approx(0.8, abs=0.04)
    assert made["pay"].isna().mean() == pytest.approx(1 / 9, abs=0.03)


def test_people_with_several_rows_keep_it_too():
    real, formula = staff().assign(who=np.arange(1_500) // 3), "np.log(pay) ~ trained + age"

    made = real.priv.synthesize(1_000, person="who", max_rows=3, preserve=formula)

    assert shift_in_errors(smf.ols, formula, real, made) < 0.7


def test_a_common_infinity_is_left_out_of_the_regression():
    real = staff()[["pay", "age"]].astype(float)
    real.loc[::5, "age"] = np.inf

    made = [real.priv.synthesize(300, preserve="pay ~ age") for _ in range(3)]

    finite, *runs = [each[np.isfinite(each["age"])] for each in (real, *made)]
    shifts = [shift_in_errors(smf.ols, "pay ~ age", finite, run) for run in runs]
    assert np.median(shifts) < 0.4  # about 0.1, and 0.7 without preserve


def test_no_log_of_zero_is_made_unless_the_real_rows_have_them():
    real = staff()[["pay", "age"]].assign(pay=lambda t: t["pay"] // 5 + 1).astype(int)
    real.loc[0, "pay"] = 0

    made = real.priv.synthesize(3, domain={"pay": (-30, 30)}, preserve="np.log(pay) ~ age")
    assert made["pay"].min() > 0

    real.loc[:500, "pay"] = 0
    made = real.priv.synthesize(30, preserve="np.log(pay) ~ age")
    assert (made["pay"] == 0).mean() == pytest.approx(1 / 3, abs=0.05)


def test_rows_from_several_pools_have_the_tables_types(monkeypatch):
    monkeypatch.setattr("privnb.dp._synthetic._preserve._pool._BLOCK_CELLS", 1)
    monkeypatch.setattr("privnb.dp._synthetic._preserve._pool.MOST_POOL", 2_000)
    grades = pd.CategoricalDtype(["c", "b", "a"], ordered=True)
    real = staff()[["pay", "grade", "age"]].astype({"grade": grades, "age": "Int16", "pay": "f4"})
    real["hired"] = pd.Timestamp("2020-01-01") - pd.to_timedelta(staff()["age"], "D")

    made = real.priv.synthesize(100, rows=1_001, preserve="pay ~ .")

    assert made.dtypes.equals(real.dtypes)
    assert made.index.equals(pd.RangeIndex(1_001))


@pytest.mark.parametrize(
    ("term", "fix"),
    [
        ("center(age)", r"Write age, or I\(age - 50\)"),
        ("np.log(standardize(age))", "Write age"),
        ("bs(age, df=4)", r"Write age \+ I\(age\*\*2\)"),
        ("pd.cut(age, 3)", r"pd.cut\(age, \[0, 10, 50\]\)"),
        ("pd.qcut(age, [0, 0.5, 1])", "Give the edges"),
        ("I(age - age.mean())", "a number of your own"),
        ("np.cumsum(age)", "one row alone"),
        ("age.rank()", "one row alone"),
        ("age.shift(1)", "one row alone"),
        ("age.isin(pay)", "one row alone"),
        ("I(age - np.log(age).mean())", r"np.log\(age\).mean\(\)"),
        ("I(age[0] * age)", "one row alone"),
        ("C(grade, levels=site)", "cannot be worked out"),
        ("I(age * np)", "no such column"),
        ("staff(age)", "one row alone"),
        ("np.log(grade)", "pd.to_numeric"),
        ("np.where(age > 90, grade, 1)", "holds labels"),
        ("I(grade < 'b')", "holds labels"),
        ("email", "name it in domain"),
    ],
)
def test_a_term_that_is_not_of_one_row_is_refused_before_the_charge(term, fix):
    budget = privnb.Budget(1, delta=1e-6)

    with pytest.raises(privnb.InputError, match=fix):
        staff(50).assign(email="").priv.synthesize(1, budget=budget, preserve=f"pay ~ {term}")

    assert budget.history().empty


def test_it_says_when_there_are_too_few_rows_or_none_to_fit():
    with pytest.warns(privnb.PrivnbWarning, match="noise would swamp"):
        staff(20).priv.synthesize(0.5, preserve="pay ~ age + grade + site + left + trained")
    with pytest.warns(privnb.PrivnbWarning, match="too few rows have a value"):
        staff()[["pay", "age"]].priv.synthesize(30, preserve="np.log(-pay) ~ age")


def test_it_says_when_the_rows_that_it_can_make_cannot_match_and_does_not_wreck_them(monkeypatch):
    real, draw = staff()[["pay", "age"]], RowGenerator.draw
    # A model that is far out, as after bad luck with its ranges.
    monkeypatch.setattr(RowGenerator, "draw", lambda *given: draw(*given).clip(upper=24))
    monkeypatch.setattr("privnb.dp._synthetic._synthesize.check_synthetic", lambda *_: None)

    with pytest.warns(privnb.PrivnbWarning, match="only loosely"):
        made = real.priv.synthesize(60, preserve="age ~ pay")

    assert made["pay"].std() > real["pay"].std() / 2


def test_it_says_how_loosely_when_the_noise_is_several_standard_errors():
    real = staff(4_000)[["pay", "age"]].assign(who=np.arange(4_000))
    domain = {"pay": (1, 60), "age": (20, 64)}

    with pytest.warns(privnb.PrivnbWarning, match=r"only loosely.* about \d+ standard errors"):
        real.priv.synthesize(3, domain=domain, person="who", max_rows=20, preserve="pay ~ age")


def test_it_says_when_a_few_rows_decide_the_real_coefficients():
    real = staff()[["pay", "age"]]
    real.loc[:5, "pay"] = np.arange(1, 7) * 1e4

    with pytest.warns(privnb.PrivnbWarning, match="Check the table for outliers"):
        real.priv.synthesize(100, domain={"age": (20, 64)}, preserve="pay ~ age")


def test_it_says_when_the_real_rows_fit_far_more_closely():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.normal(size=(1_500, 5)), columns=[*"abcde"])
    real["total"] = real.sum(axis=1) + rng.normal(0, 0.01, 1_500)

    with pytest.warns(privnb.PrivnbWarning, match="less closely"):
        real.priv.synthesize(100, preserve="total ~ .")


def even_weights(codes):
    rows = np.arange(len(codes))
    return PoolWeights.start(rows * 0.0, rows, [codes], [2], [False])


def test_a_tilt_reaches_the_mean_and_holds_a_related_column():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=5_000)
    gaps = (group + rng.normal(size=5_000) - 1)[None].astype(np.float32)

    weights = even_weights(group).tilted(gaps, 1e-3, least=0.1)[1].of_usable()

    assert gaps[0] @ weights == pytest.approx(0, abs=0.005)
    assert group @ weights == pytest.approx(group.mean(), abs=0.01)


def test_a_mean_out_of_reach_does_not_put_the_weight_on_a_few_rows():
    gaps = np.random.default_rng(0).normal(-5, 1, (1, 5_000)).astype(np.float32)

    _, weights = even_weights(np.arange(5_000) % 2).tilted(gaps, 1e-3, least=0.1)

    assert 0.1 <= effective_share(weights.logs()) < 0.9


def test_swaps_cancel_the_error_of_sampling_and_repeat_no_row():
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    features = rng.normal(size=(5_000, 3))

    chosen = swap_to_balance(
        np.arange(1_000), np.full(5_000, 1 / 5_000), csr_array(features), np.zeros(3), rng
    )

    assert np.abs(features[chosen].sum(axis=0)).max() < 1
    assert len(set(chosen)) == 1_000

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import privnb
from tests.support import check_report
from tests.table.compare.tables import shuffled, survey, through_csv

RAW, OTHER = survey(), survey(500, seed=1)


def assert_fits(found, raw, released):
    for model, value, error in ((raw, "raw", "se"), (released, "released", "released_se")):
        assert sorted(found.index) == sorted(model.params.index)
        np.testing.assert_allclose(found[value], model.params[found.index], rtol=1e-5, atol=1e-9)
        np.testing.assert_allclose(found[error], model.bse[found.index], rtol=1e-5)


@pytest.mark.parametrize(
    "formula",
    [
        "np.log(wage) ~ age + I(age**2) + region",
        "wage ~ hours * region + C(grade)",
        "wage ~ 0 + region + region:age",
        "wage ~ C(region, Treatment('south')) + I(age > 40) + Q('hours')",
        "wage ~ I(region == 'west') * np.sqrt(hours) - 1",
        "wage ~ 1",
    ],
)
def test_least_squares_and_overlap_agree_with_statsmodels(formula):
    found = RAW.priv.compare(OTHER, formula).coefficients

    raw, released = (smf.ols(formula, table).fit() for table in (RAW, OTHER))
    assert_fits(found, raw, released)
    for term in found.index:
        (a, b), (c, d) = raw.conf_int().loc[term], released.conf_int().loc[term]
        both = max(0, min(b, d) - max(a, c))
        assert found.loc[term, "overlap"] == pytest.approx((both / (b - a) + both / (d - c)) / 2)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((0, 1), (0.0, 1.0)),
        ((0, 1), ("No", "Yes")),
        ((False, True), (0, 1)),
        (("no", "Yes"), (False, True)),
        (("nein", "ja"), ("NEIN", "ja ")),
        ((1, 2), ("1", "2")),
        (("<=50K", ">50K"), ("<=50K", ">50K")),
    ],
)
def test_a_yes_or_no_outcome_is_logistic_in_any_spelling(before, after):
    raw, released = (
        table.assign(union=table["union"].map(dict(enumerate(words))))
        for table, words in ((RAW, before), (OTHER, after))
    )

    found = raw.priv.compare(released, "union ~ age + region")

    assert (found.model, found.labelled) == ("logistic", ())
    fits = (smf.logit("union ~ age + region", table).fit(disp=0) for table in (RAW, OTHER))
    assert_fits(found.coefficients, *fits)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weighted_fits_have_sandwich_errors_at_any_scale():
    def linear(table):
        return smf.wls("wage ~ age + region", table, weights=table["w"]).fit(cov_type="HC1")

    def logistic(table):
        options = {"family": sm.families.Binomial(), "var_weights": table["w"]}
        return smf.glm("union ~ age + region", table, **options).fit(cov_type="HC0")

    for outcome, oracle in (("wage", linear), ("union", logistic)):
        released = OTHER.assign(w=OTHER["w"] * 1e6)
        found = RAW.priv.compare(released, f"{outcome} ~ age + region", weights="w")
        assert_fits(found.coefficients, oracle(RAW), oracle(OTHER))


def test_the_same_rows_change_nothing_even_through_a_file():
    found = RAW.priv.compare(through_csv(shuffled(RAW)), "wage ~ .")

    assert found.changed is False
    assert len(found.coefficients) == 9
    np.testing.assert_allclose(found.coefficients["overlap"], 1)


@pytest.mark.parametrize(
    ("age", "change"),
    [
        (-RAW["age"], "changes sign"),
        (RAW["age"] * 2, "leaves its 95% interval"),
        (shuffled(RAW)["age"], "is no longer significant"),
        (44, "cannot be estimated"),
    ],
)
def test_the_headline_says_what_changed(age, change, tmp_path):
    found = RAW.priv.compare(RAW.assign(age=age), "wage ~ age + hours")

    assert found.changed is True
    assert f"A conclusion changed: age {change}" in repr(found)
    check_report(found, tmp_path)


def test_both_sides_share_a_reference_when_the_release_lacks_the_first_level():
    released = RAW[RAW["region"] != "east"]

    found = RAW.priv.compare(released, "wage ~ region").coefficients

    means = RAW.groupby("region")["wage"].mean()
    assert found.loc["region[T.west]", ["raw", "released"]].tolist() == pytest.approx(
        [means["west"] - means["north"]] * 2
    )
    assert found["change"].tolist() == ["", "cannot be estimated", "", ""]


def test_a_separated_term_has_no_coefficient_and_the_others_stand():
    released = RAW.assign(union=RAW["union"].mask(RAW["region"] == "west", 0))

    found = RAW.priv.compare(released, "union ~ age + region")

    rest = smf.logit("union ~ age + region", RAW[RAW["region"] != "west"]).fit(disp=0).params
    assert found.coefficients["released"].dropna().to_dict() == pytest.approx(rest.to_dict())
    assert "perfect separation" in " ".join(found.notices)


def test_a_release_that_is_wholly_separated_is_not_fitted(tmp_path):
    found = RAW.priv.compare(RAW.assign(union=RAW["hours"] > 38), "union ~ hours")

    assert "cannot be fitted to the release" in repr(found)
    check_report(found, tmp_path)


@pytest.mark.parametrize("blank", [None, "*", "?"])
def test_rows_lost_to_blanks_are_counted(blank):
    released = RAW.assign(age=RAW["age"].astype(object).mask(RAW.index < 40, blank))

    found = RAW.priv.compare(through_csv(released), "wage ~ age")

    assert found.rows_fitted == {"raw": 600, "released": 560}
    assert "leaves out 40 of 600 rows" in " ".join(found.notices)
    assert_fits(found.coefficients, *(smf.ols("wage ~ age", t).fit() for t in (RAW, RAW[40:])))


@pytest.mark.parametrize("spelling", ["{}", "`{}`", 'Q("{}")'])
@pytest.mark.parametrize(
    "name", ["age in years", "age-now", "age.1", "âge (y)", "class", "C", "1/0+x"]
)
def test_any_column_name_works(name, spelling):
    raw = RAW[["age", "wage", "grade"]].rename(columns={"age": name})

    found = raw.priv.compare(raw, f"wage ~ {spelling.format(name)} + C(grade)").coefficients

    assert found["raw"].iloc[-1] == pytest.approx(
        smf.ols("wage ~ age + C(grade)", RAW).fit().params["age"]
    )


def test_names_cells_and_formulas_are_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    raw = RAW[["wage", "age"]].assign(**{code: np.where(RAW["union"], code, "b")})

    for formula in ("wage ~ .", f"wage ~ age + {code}"):
        assert len(raw.priv.compare(raw, formula).coefficients) == 3
    for formula in (f"wage ~ {code}", f"wage ~ I(age.tofile({str(tmp_path / 'ran')!r}))"):
        with pytest.raises(privnb.InputError, match="cannot be worked out"):
            RAW.priv.compare(RAW, formula)
    assert not (tmp_path / "ran").exists()


def test_terms_that_rest_on_a_few_people_are_fitted_but_not_shown(tmp_path):
    raw = RAW.assign(region=RAW["region"].mask(RAW.index < 4, "AAA-SECRET"), lone=RAW.index == 9)
    raw["lone"] = raw["lone"].astype(int)

    found = raw.priv.compare(raw, "wage ~ age + region + lone")

    full = smf.ols("wage ~ age + C(region, Treatment('east')) + lone", raw).fit().params
    assert found.coefficients["raw"].tolist() == pytest.approx(full.iloc[[0, 2, 3, 4, 5]].tolist())
    assert "SECRET" not in found.coefficients.to_csv() + found.estimates.to_csv()
    check_report(found, tmp_path, secrets=["SECRET"])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wage ~ agee", "Did you mean 'age'"),
        ("y ~ x", "no such column"),
        ("1 ~ 1", "names no column"),
        ("wage", "an outcome, a ~"),
        (["wage", "age"], "must be text"),
        ("~ age", "one outcome"),
        ("wage ~ (age", "brackets"),
        ("wage ~ wage + age", "both sides"),
        ("region ~ age", "target='region'"),
        ("wage ~ np.log(region)", "cannot be worked out"),
        ("wage ~ bs(age, df=3)", "add a column"),
        ("wage ~ C(hours)", "held by 5 people"),
        ("wage ~ C(age) * region * C(grade)", "too many"),
        ("union ~ I(union * 2)", "perfect separation"),
        ("wage ~ w", "which the release lacks"),
        ("wage ~ np.log(-age)", "every cell"),
    ],
)
def test_a_bad_formula_gets_the_cause_and_the_fix(formula, message):
    with pytest.raises(privnb.InputError, match=message):
        RAW.priv.compare(RAW.drop(columns="w"), formula)


def test_a_date_is_a_term_in_years():
    born = pd.Timestamp("2020-01-01") - pd.to_timedelta(RAW["age"] * 365.2425, "D")
    raw = RAW.assign(born=born)

    found = raw.priv.compare(through_csv(raw), "wage ~ born").coefficients

    slope = smf.ols("wage ~ age", RAW).fit().params["age"]
    assert found.loc["born", ["raw", "released"]].tolist() == pytest.approx([-slope] * 2)

import numpy as np
import pandas as pd
import patsy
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
        "wage ~ C(region, Sum) * age + C(grade, Poly)",
        "wage ~ C(region, Helmert()) + C(grade, Diff)",
        "wage ~ C(region, Treatment(2)) + C(grade, levels=[2, 1, 3])",
        "wage ~ np.where(age > 40, age, 0) + np.clip(hours, 30, 45)",
        "wage ~ region.isin(['east', 'west']) + I(~(age > 40)) + I((hours > 40).astype(int))",
        "wage ~ bs(age, knots=[30, 50], degree=2) * C(grade)",
        "wage ~ region.isin(['east', 1]) + grade.isin([1 + 1, 'x']) + np.clip(age, 30, np.inf)",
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
        ("wage ~ np.cumsum(age)", "add a column"),
        ("wage ~ pd.cut(hours, 3)", "add a column"),
        ("wage ~ bs(age)", "add a column"),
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


@pytest.mark.parametrize("spline", ["bs(age, df=5)", "cr(age, df=4, constraints='center')"])
def test_a_spline_has_the_raw_knots_in_both_fits(spline):
    older = OTHER[OTHER["age"] > 22]

    found = RAW.priv.compare(older, f"wage ~ {spline}").coefficients

    terms = patsy.dmatrix(spline, RAW, return_type="dataframe")
    (same_terms,) = patsy.build_design_matrices([terms.design_info], older, return_type="dataframe")
    assert_fits(found, sm.OLS(RAW["wage"], terms).fit(), sm.OLS(older["wage"], same_terms).fit())


def test_cut_gives_both_tables_the_same_bands():
    found = RAW.priv.compare(OTHER, "wage ~ pd.cut(age, [20, 40, 99])").coefficients

    means = [
        t["wage"].groupby(pd.cut(t["age"], [20, 40, 99]).cat.codes).mean() for t in (RAW, OTHER)
    ]
    assert found.iloc[1, :2].tolist() == pytest.approx([each[1] - each[0] for each in means])


@pytest.mark.parametrize("terms", ["cr(age, df=4)", "age + I(2 * age + 1)"])
def test_a_redundant_term_does_not_hide_that_the_others_changed(terms):
    found = RAW.priv.compare(RAW.assign(age=shuffled(RAW)["age"]), f"wage ~ {terms}")

    assert found.changed is True
    assert found.coefficients["raw"].isna().sum() == 1
    assert RAW.priv.compare(shuffled(RAW), f"wage ~ {terms}").changed is False


def test_a_term_that_only_brushes_the_line_of_significance_has_not_changed():
    fit = smf.ols("wage ~ hours", RAW).fit()

    def with_t(t):
        slope = t * fit.bse["hours"] - fit.params["hours"]
        return RAW.assign(wage=RAW["wage"] + slope * RAW["hours"])

    assert with_t(2.0).priv.compare(with_t(1.9), "wage ~ hours").changed is False
    assert with_t(2.4).priv.compare(with_t(1.4), "wage ~ hours").changed is True


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize(("key", "options"), [("home", {"household": "home"}), ("patient_id", {})])
def test_errors_are_clustered_in_each_table_that_says_which_rows_go_together(key, options):
    raw = RAW.sort_values("wage", ignore_index=True).assign(**{key: np.arange(600) // 4})
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": raw[key]}}

    for formula, model in (("wage ~ age", smf.ols), ("union ~ age", smf.logit)):
        fits = [model(formula, raw).fit(disp=0, **each) for each in (clustered, {})]
        for released, fit in zip((shuffled(raw), raw.drop(columns=key)), fits, strict=True):
            found = raw.priv.compare(released, formula, **options)
            assert_fits(found.coefficients, fits[0], fit)
    for value, cells in {"wage": raw["wage"], "region": raw["region"] == "east"}.items():
        mean = sm.OLS(1.0 * cells, np.ones(600)).fit(**clustered)
        assert found.estimates.loc[value, "se"].iloc[0] == pytest.approx(mean.bse.iloc[0])


def test_a_release_is_analysed_with_its_own_weights_and_households():
    raw = RAW.assign(home=np.arange(600) // 3)
    design = {"weights": "w", "household": "home"}
    release = raw.priv.anonymize(5, ["age", "region"], keep="wage", output="typed", **design)

    found = raw.priv.compare(release, "wage ~ age")

    fits = (
        smf.wls("wage ~ age", t, weights=t["w"]).fit(
            cov_type="cluster", cov_kwds={"groups": t["home"]}
        )
        for t in (raw, release.data)
    )
    assert_fits(found.coefficients, *fits)
    assert raw.priv.compare(release, weights=False).weights is None


def test_bands_are_fitted_at_their_middles():
    banded = RAW[["age", "wage"]].priv.generalize("age", breaks=[30, 40, 50, 60], keep="wage")

    found = RAW.priv.compare(through_csv(banded), "wage ~ age")

    middles = RAW.assign(age=RAW["age"].clip(20) // 10 * 10 + 4.5)
    assert_fits(found.coefficients, *(smf.ols("wage ~ age", t).fit() for t in (RAW, middles)))
    assert found.changed is False


def test_a_term_that_all_but_separates_the_outcome_is_fitted():
    rng = np.random.default_rng(0)
    spent = rng.lognormal(0, 3, 600)
    raw = RAW.assign(spent=spent, union=(spent + rng.logistic(size=600) > 2).astype(int))

    found = raw.priv.compare(raw, "union ~ spent + age").coefficients

    fit = smf.glm("union ~ spent + age", raw, family=sm.families.Binomial()).fit(tol=1e-12)
    assert_fits(found, fit, fit)


@pytest.mark.parametrize(
    ("term", "same"),
    [
        ("code.isin([1, 3])", "grade.isin([1, 3])"),
        ("np.where(age > 40, code, 0)", "np.where(age > 40, grade, 0)"),
        ("age.isin([hours, 30])", "I((age == hours) | (age == 30))"),
        ("pd.cut(age, [-np.inf, 40, np.inf])", "I(age > 40)"),
    ],
)
def test_a_term_means_what_its_plainer_spelling_does(term, same):
    raw = RAW.assign(code=RAW["grade"].astype("category"))

    found = raw.priv.compare(raw, f"wage ~ {term}").coefficients["raw"]

    assert found.tolist() == pytest.approx(smf.ols(f"wage ~ {same}", raw).fit().params.tolist())

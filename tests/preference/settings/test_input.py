import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import preference
from privnb.datasets import profiles
from tests.preference.tables import CODES, long
from tests.support import shared_file

WORDS = {1: "Only Me", 2: " custom", 3: "FRIENDS", 4: "public"}
SETTINGS = profiles(30, seed=3)
WIDE = SETTINGS.pivot(index="user", columns="attribute", values="accessibility")


@pytest.fixture(scope="module")
def model():
    return preference.fit(SETTINGS)


@pytest.mark.parametrize(
    "recast",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype("category"),
        lambda table: table.astype(object),
        lambda table: table.astype(dict.fromkeys(CODES, float)),
        lambda table: table.astype(dict.fromkeys(CODES, float)).astype(dict.fromkeys(CODES, str)),
        lambda table: table.assign(accessibility=table["accessibility"].map(WORDS)),
        lambda table: table.assign(user=pd.to_datetime(table["user"], unit="D", utc=True)),
        lambda table: table.assign(user=pd.Categorical(table["user"], range(99, -1, -1))),
        lambda table: table.set_axis([0] * len(table)).assign(note="x").rename(columns={"note": 5}),
        lambda table: table.set_index(["user", "attribute"], drop=False),
    ],
)
def test_the_types_of_the_columns_and_the_index_do_not_matter(model, recast):
    table = recast(SETTINGS[::-1])
    before = table.copy()

    assert preference.score(table).scores.tolist() == model.score(SETTINGS).scores.tolist()
    pd.testing.assert_frame_equal(table, before)


def test_gaps_take_the_most_exposed_level_with_one_warning(model):
    gappy = long((1, "phone", None, 2, 1), (1, "email", 1, " ", 1)).drop(columns="preference")

    with pytest.warns(privnb.PrivnbWarning, match="'preference' in 2 rows") as caught:
        result = model.score(gappy)

    assert len(caught) == 1
    assert result.scores.equals(
        model.score(long((1, "phone", 3, 2, 3), (1, "email", 1, 4, 3))).scores
    )


@pytest.mark.parametrize(
    "table",
    [WIDE, WIDE.map(WORDS.get), WIDE.reset_index(), WIDE.where(WIDE > 1), WIDE.astype("category")],
)
def test_a_wide_table_of_audiences_equals_the_long_one(table):
    with pytest.warns(privnb.PrivnbWarning, match="audiences"):
        result = preference.score(table)

    assert result.scores.equals(
        preference.score(SETTINGS.assign(extraction=3, preference=3)).scores
    )


@pytest.mark.parametrize(
    ("phone", "email", "reading"),
    [
        ([1, 0, 1], [0, 0, 1], "True"),
        ([True, None, True], [False, False, True], "True"),
        (["555", "", "556"], [None, np.nan, ["a@example.org"]], "own values"),
    ],
)
def test_flags_and_filled_cells_score_the_weighted_share_shown(phone, email, reading):
    with pytest.warns(privnb.PrivnbWarning, match=reading) as caught:
        result = preference.score(pd.DataFrame({"phone": phone, "email": email}))

    assert result.scores.tolist() == pytest.approx([0.6 / 0.7833, 0, 1])
    assert "555" not in str(caught[0].message)


def test_real_profiles_score_the_weighted_share_of_fields_filled():
    shown = pd.read_csv(shared_file("data/preference/disclosed.csv"))
    weights = pd.Series(np.arange(1.0, 8), shown.columns)

    result = preference.score(shown, sensitivity=weights, cells="flags")

    np.testing.assert_allclose(result.scores, shown @ weights / weights.sum())


def test_a_lone_private_user_is_not_mistaken_for_a_row_of_flags(tmp_path):
    preference.fit(WIDE, cells="levels").save(tmp_path / "model.json")
    model = preference.load(tmp_path / "model.json")

    with pytest.warns(privnb.PrivnbWarning, match="audiences"):
        assert model.score(WIDE.head(1) * 0 + 1).scores.tolist() == [0]
    with pytest.raises(privnb.InputError, match=r"'phone'.*out of range"):
        model.score(WIDE.assign(phone=7))


def test_names_of_any_type_survive_a_saved_model(tmp_path):
    users = pd.MultiIndex.from_tuples([("b", 1), ("a", 2)])
    table = pd.DataFrame({7: [4, 2], ("x", "y"): [1, 3]}, index=users)
    weights = {7: 1, ("x", "y"): 2}
    preference.fit(table, sensitivity=weights, cells="levels").save(tmp_path / "model.json")

    result = preference.load(tmp_path / "model.json").score(table, cells="levels")

    assert result.scores.index.tolist() == [("a", 2), ("b", 1)]
    assert set(result.advice(("a", 2))["attribute"]) == set(weights)
    assert preference.score(long(("a", "phone", 1, 1, 1), (2, "phone", 3, 4, 3))).scores[2] == 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (long(("SECRET", "phone", 4, 4, 3)), "'extraction'.*1 to 3"),
        (long(("SECRET", "phone", 3, 0, 3)), "'accessibility'.*1 to 4"),
        (long((1, "phone", 3, "SECRET", 3)), "'accessibility'.*'friends'"),
        (long((1, "phone", 3, True, 3)), "'accessibility'"),
        (long((1, "phone", 3, 4, 2.5)), "'preference'"),
        (long((1, "phone", 3, 4, np.inf)), "'preference'"),
        (long((1, "SECRET", 3, 4, 3)), "'attribute'.*fit a new model"),
        (long(*[("SECRET", "phone", 3, 4, 3)] * 2), "'user' and 'attribute'.*drop_duplicates"),
        (long((None, "phone", 3, 4, 3)), "'user' has blanks"),
        (long((["SECRET"], "phone", 3, 4, 3)), "'user' must hold"),
        (long((1, None, 3, 4, 3)), "'attribute' has blanks"),
        (long(*((1, f"SECRET{n}", 3, 4, 3) for n in range(1001))), "limit"),
        (long(), "empty"),
        (SETTINGS.drop(columns="user"), "no column 'user'"),
        (SETTINGS.set_index(["user", "attribute"]), "reset_index"),
        (WIDE.set_axis(["SECRET"] * len(WIDE)), "two rows for one user"),
        (WIDE.assign(salary=1), "'salary'"),
        (pd.DataFrame({"user": [1]}), "a column for each attribute"),
        ([["SECRET"]], "DataFrame"),
    ],
)
def test_bad_input_names_the_column_and_quotes_no_cell(model, table, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        model.score(table)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("spell", [str.title, str.upper, " {} ".format])
def test_the_case_and_spacing_of_a_header_change_no_score(model, spell):
    wide = WIDE.reset_index()

    assert model.score(SETTINGS.rename(columns=spell)).scores.equals(model.score(SETTINGS).scores)
    respelt = model.score(wide.rename(columns={"user": spell("user")}), cells="levels")
    assert respelt.scores.equals(model.score(wide, cells="levels").scores)


def test_two_spellings_of_one_header_are_refused():
    with pytest.raises(privnb.PrivnbError, match="'user' and 'User'"):
        preference.score(SETTINGS.assign(User=1))


def test_a_weight_reaches_its_attribute_in_any_case():
    shown = pd.DataFrame({"Phone": [1, 0], "email ": [0, 1]})

    result = preference.score(shown, sensitivity={"phone": 3, "EMAIL": 1}, cells="flags")

    assert result.scores.tolist() == pytest.approx([0.75, 0.25])
    assert not result.notices


def test_two_spellings_of_one_attribute_are_pointed_out():
    settings = SETTINGS.astype({"attribute": str})
    settings.loc[settings.index[0], "attribute"] = settings["attribute"].iloc[0].upper()

    with pytest.warns(privnb.PrivnbWarning, match="differ only in case"):
        preference.score(settings)


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize(
    "figures",
    [
        lambda table: preference.score(table).scores,
        lambda table: preference.fit(table).score(table).scores,
        lambda table: preference.irt(table).abilities,
        lambda table: preference.decision_graph(table).density,
        preference.liu_terzi,
        preference.cmdpc,
    ],
)
def test_a_release_is_read_as_its_rows(figures):
    flags = pd.DataFrame({"career": [0, 0, 1] * 4, "interests": [0, 1, 1] * 4})
    release = flags.priv.anonymize(2, ["career"], sensitive="interests", seed=0)

    assert list(figures(release)) == list(figures(release.data))

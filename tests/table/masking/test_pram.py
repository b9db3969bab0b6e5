"""PRAM draws from the invariant matrix, once for each person or household and value."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._masking._pram import chance_of_first_move, draw_invariant

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def pram(column, change=0.2, **options):
    table = pd.DataFrame({"x": column, "raw": column})
    return table.priv.pram("x", change, keep="raw", person=False, seed=1, **options)


@pytest.mark.parametrize("change", [0.05, 0.2, 0.6])
def test_the_draws_follow_the_invariant_matrix(change):
    counts = np.array([4_000, 60_000, 1_000, 15_000])
    moves, _ = chance_of_first_move(counts, change)
    first = np.where(np.eye(4), 1 - moves, moves / 3)
    back = (first * counts[:, None]).T / (counts @ first)[:, None]
    expected = counts[:, None] * (first @ back)

    release = pram(np.repeat(np.arange(4), counts), change)

    found = pd.crosstab(release["raw"], release["x"]).to_numpy()
    assert np.allclose(expected.sum(axis=0), counts)
    assert (np.abs(found - expected) < 4 * np.sqrt(expected)).all()


@pytest.mark.parametrize("counts", [[5, 5], [4, 3, 2, 1], [1] * 10])
@pytest.mark.parametrize("change", [0.05, 0.2, 0.4])
def test_change_is_the_share_of_cells_that_end_up_different(counts, change):
    release = pram(np.repeat(np.arange(len(counts)), np.multiply(counts, 2_000)), change)

    assert (release["x"] != release["raw"]).mean() == pytest.approx(change, abs=0.012)


def test_a_rare_answer_is_changed_and_not_wiped_out():
    with pytest.warns(privnb.PrivnbWarning, match="only about 3.8% of 'x'"):
        release = pram([0] * 19_000 + [1] * 1_000)

    assert release["x"].corr(release["raw"]) == pytest.approx(0.6, abs=0.04)


def test_the_greatest_change_of_two_categories_hides_most_and_not_least():
    release = pram([True, False] * 2_000, change=1)

    assert 0.47 < (release["x"] != release["raw"]).mean() < 0.53


@pytest.mark.parametrize("dtype", ["Int8", "float32", "string", "category", "int64[pyarrow]", "O"])
def test_types_and_missing_values_stay(dtype):
    column = pd.Series([1, 2, 3, None] * 100, dtype="Int8").astype(dtype)

    release = pram(column)

    assert release["x"].dtype == column.dtype
    assert release["x"].isna().equals(release["raw"].isna())
    assert (release["x"] != release["raw"]).dropna().any()


def test_blank_text_and_missing_codes_are_no_categories():
    release = pram(["yes", "no", "", "Refused (missing)"] * 100)

    answered = release["raw"].isin(["yes", "no"])
    assert release["x"].isin(["yes", "no"]).equals(answered)
    assert (release["x"] == release["raw"])[~answered].all()


@pytest.mark.parametrize("key", ["patient_id", "hh_id"])
def test_a_value_that_rows_repeat_is_drawn_once(key):
    owner = np.arange(1_200) // 4
    table = pd.DataFrame({key: owner, "roof": owner % 3, "sex": [*"FFMM"] * 300})

    release = table.priv.pram(["roof", "sex"], keep=key, seed=1)

    assert release.groupby(key)["roof"].nunique().max() == 1
    assert 0.13 < (release["roof"] != release[key] % 3).mean() < 0.27
    # Two women of one household are two people.
    women = (release["sex"] == "F").groupby(release[key]).sum()
    assert (women % 2).any() == (key == "hh_id")


def test_memory_grows_with_the_categories_and_not_their_square():
    codes = np.arange(100_000)
    tracemalloc.start()
    draw_invariant(codes, codes, 0.2, np.random.default_rng(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 300 * len(codes)


def test_only_a_seed_repeats_the_draws_and_it_is_warned_of(patients):
    table = patients[["diagnosis", "cost"]]
    with pytest.warns(privnb.PrivnbWarning, match="knows the seed"):
        one, two = (table.priv.pram("diagnosis", seed=3) for _ in range(2))

    assert one.equals(two)
    assert not table.priv.pram("diagnosis").equals(table.priv.pram("diagnosis"))


@pytest.mark.parametrize("column", [["a", "a", None], [None] * 3])
def test_a_column_that_cannot_change_is_named(column):
    with pytest.warns(privnb.PrivnbWarning, match="No cell of 'x' changed"):
        pram(column)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([],), "empty"), (("sex", 0), "above 0"), (("sex", 20), "5% is 0.05"), (("sx",), "'sex'")],
)
def test_bad_input_is_refused(patients, arguments, message):
    with pytest.raises(privnb.InputError, match=message):
        patients.priv.pram(*arguments)

"""Blanking single cells: its promises on odd frames, and its cost against the optimum."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

import privnb
from tests.support import check_report
from tests.table import oracle
from tests.table.kanon.test_guarantees import DEMANDS

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

WIDER = {"int64": ("float64", "Int64"), "uint64": ("float64", "UInt64"), "bool": ("boolean",)}


def survey(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"q{i}": rng.geometric(0.6, rows).clip(1, 5) for i in range(columns)})


def blanks(frame):
    return int(frame.isna().sum().sum())


def fewest_blanks(rows, k):
    """By an integer program: each row takes one pattern, and a class has no rows or k."""
    patterns = list(product([False, True], repeat=len(rows[0])))
    choices = [
        (at, tuple(None if blank else value for value, blank in zip(row, pattern, strict=True)))
        for at, row in enumerate(rows)
        for pattern in patterns
    ]
    classes = list(dict.fromkeys(shown for _, shown in choices))
    of_row = np.array([[at == row for at, _ in choices] for row in range(len(rows))], float)
    of_class = np.array([[shown == each for _, shown in choices] for each in classes], float)
    is_open = np.eye(len(classes))
    constraints = [
        LinearConstraint(np.hstack([of_row, np.zeros((len(rows), len(classes)))]), 1, 1),
        LinearConstraint(np.hstack([of_class, -k * is_open]), 0, np.inf),
        LinearConstraint(np.hstack([np.eye(len(choices)), -of_class.T]), -np.inf, 0),
    ]
    costs = [shown.count(None) for _, shown in choices] + [0] * len(classes)
    return round(milp(costs, constraints=constraints, integrality=1, bounds=Bounds(0, 1)).fun)


@settings(max_examples=100)
@given(oracle.odd_tables(), st.integers(1, 5), DEMANDS, st.booleans())
def test_every_class_meets_the_request_and_every_cell_is_true_or_blank(
    table, k, demands, by_person
):
    frame, qi, kind = table
    original = frame.copy(deep=True)
    secrets, order = oracle.cells(frame, "secret"), oracle.order_of(kind)
    people = oracle.cells(frame, "who" if by_person else "row")
    roles = (
        {"keep": "row", "person": "who"} if by_person else {"keep": ["row", "who"], "person": False}
    )
    try:
        release = frame.priv.anonymize(
            k, qi, sensitive="secret", method="cells", **roles, **demands
        )
    except privnb.Infeasible:
        assert not oracle.passes(range(len(frame)), people, secrets, order, k, **demands)
        return

    source, found = oracle.cells(release.data, "row"), oracle.classes(release.data, qi)
    assert sorted(source) == [*range(len(frame))]
    for members in found:
        assert oracle.passes([source[i] for i in members], people, secrets, order, k, **demands)
    lost = 0
    for name in qi:
        raw, shown = oracle.cells(frame, name), oracle.cells(release.data, name)
        changed = [cell for cell, row in zip(shown, source, strict=True) if cell != raw[row]]
        assert all(cell is oracle.MISSING for cell in changed)
        lost += len(changed)
        before, after = (str(dict(each.items())[name].dtype) for each in (frame, release.data))
        assert after in (WIDER.get(before, [before]) if changed else [before])
    assert release.loss == pytest.approx(lost / len(frame) / len(qi))
    assert release.after.classes == len(found)
    assert all(shares.sum().round(9).eq(1).all() for shares in release.distributions.values())
    pd.testing.assert_frame_equal(frame, original)


def test_it_is_close_to_the_optimum_on_tiny_tables():
    found, least = [], []
    for seed in range(24):
        frame, k = survey(14, 4, seed).drop_duplicates(), 2 + seed % 3
        found.append(blanks(frame.priv.kanon(k, list(frame), method="cells")))
        least.append(fewest_blanks(frame.to_numpy().tolist(), k))
    assert min(np.subtract(found, least)) == 0
    assert sum(found) <= 1.02 * sum(least)


def test_a_cell_that_was_missing_hides_others_for_nothing():
    frame = pd.DataFrame({"job": ["cook"] * 3 + ["vet", None, None], "sex": "f"})
    release = frame.priv.anonymize(3, ["job", "sex"], method="cells")
    assert release.data["job"].dropna().tolist() == ["cook"] * 3
    assert release.loss_by_column.to_dict() == pytest.approx({"job": 1 / 6, "sex": 0})


def test_a_frequent_visitor_is_blanked_and_leaves_no_category_behind():
    towns = pd.Categorical(["Rare"] * 5 + ["Oslo"] * 6)
    visits = pd.DataFrame({"who": [*"aaaaabcdefg"], "town": towns})
    release = visits.priv.kanon(3, ["town"], person="who", method="cells")
    assert list(release["town"].cat.categories) == ["Oslo"]
    assert blanks(release) == 7


@pytest.mark.parametrize("options", [{}, {"person": "who"}, {"sensitive": "q5", "t": 0.2}])
def test_the_blanks_do_not_depend_on_the_order_of_rows(options):
    frame, qi = survey(400, 6).assign(who=np.arange(400) // 2), ["q0", "q1", "q2", "q3"]

    def released(rows):
        release = rows.priv.kanon(4, qi, method="cells", **{"person": False, **options})
        return sorted(release[qi].to_csv(index=False).splitlines())

    assert released(frame) == released(frame.sample(frac=1, random_state=1))


def test_a_bare_call_on_a_wide_survey_keeps_most_cells(tmp_path):
    release = survey(1000, 15).assign(q0=lambda rows: rows["q0"].map("Planted {}".format))
    release = release.priv.anonymize(3, method="cells")
    assert release.data.value_counts(dropna=False).loc[lambda n: n > 0].min() >= 3
    assert release.loss < 0.45
    check_report(release, tmp_path, secrets=["Planted"])


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).lognormal(10, 0.5, 500),
        np.random.default_rng(0).normal(size=500) / 1000,
        pd.Timestamp("1950") + pd.to_timedelta(np.arange(500) * 37, "D"),
    ],
)
def test_a_continuous_key_is_refused_with_a_line_that_works(values):
    df = survey(500, 2).assign(fine=values)
    with pytest.raises(privnb.Infeasible, match="100% of the values of 'fine'") as refusal:
        df.priv.kanon(3, list(df), method="cells")
    banded = eval(re.search(r"`df = (.*?)`", str(refusal.value))[1], {"df": df})
    release = banded.priv.kanon(3, list(df), method="cells")
    assert release["fine"].notna().mean() > 0.85 and release["fine"].nunique() >= 4
    assert df.priv.tradeoff([3], list(df), method="cells").curve["loss"].item() > 1 / 3


def test_the_line_that_bands_does_not_drop_the_person_column():
    df = pd.DataFrame({"who": np.arange(90) // 3, "fee": np.arange(90) / 7})
    with pytest.raises(privnb.Infeasible, match=r"widths=\{'fee': 2\}, keep=PERSON\)"):
        df.priv.kanon(3, ["fee"], person="who", method="cells")


def test_too_many_keys_are_refused():
    with pytest.raises(privnb.InputError, match=r"at most 100 .* there are 101\. List in qi="):
        survey(20, 101).priv.kanon(3, method="cells")


@pytest.mark.parametrize(
    "values",
    [
        np.array([1, 2, 3], "int8"),
        pd.array([2**62 + 1, 2, 3], "int64[pyarrow]"),
        pd.arrays.SparseArray([2**62 + 1, 0, 3]),
        pd.arrays.IntervalArray.from_breaks([0, 5, 9, 12]),
        pd.period_range("2020", periods=3, freq="M").array,
    ],
)
def test_no_value_changes_to_make_room_for_a_blank(values):
    release = pd.DataFrame({"x": values.take([0, 0, 1, 2])}).priv.kanon(2, ["x"], method="cells")
    assert release["x"].dropna().tolist() == [values[0]] * 2


@pytest.mark.parametrize("options", [{}, {"sensitive": "pay"}, {"sensitive": "pay", "l": 2}])
def test_two_of_many_equal_rows_hide_a_rare_one_and_chance_picks_them(options):
    frame = pd.DataFrame({"sex": [*"fm"] * 100 + ["x"], "pay": np.arange(201) // 2 % 50})
    frame["row"] = range(201)

    def blanked(rows, seed):
        release = rows.priv.kanon(3, ["sex"], keep="row", method="cells", seed=seed, **options)
        return sorted(release.loc[release["sex"].isna(), "row"])

    chosen = [blanked(frame, seed) for seed in range(6)]
    assert all(len(rows) == 3 and rows[-1] == 200 for rows in chosen)
    assert len({*map(tuple, chosen)}) > 1
    assert blanked(frame.sample(frac=1, random_state=0), 0) == chosen[0]


def test_its_audits_agree_with_audits_of_the_frames():
    frame, qi = survey(300, 5).assign(w=np.arange(300.0) + 1), ["q0", "q1", "q2"]
    options = {"sensitive": "q3", "weights": "w"}
    release = frame.priv.anonymize(4, qi, method="cells", **options)
    for audit, rows in ((release.before, frame), (release.after, release.data)):
        direct = rows.priv.audit(qi, **options)
        assert (audit.classes, audit.homogeneous) == (direct.classes, direct.homogeneous)
        assert np.allclose(audit.individual_risk, direct.individual_risk)
    assert release.after.uniques_with_unlisted == direct.uniques_with_unlisted


def test_a_column_that_is_mostly_blanked_is_named():
    frame = pd.DataFrame({"job": [*"aaabcdefg"]})
    with pytest.warns(privnb.PrivnbWarning, match="of the values of 'job'"):
        frame.priv.kanon(3, ["job"], method="cells")

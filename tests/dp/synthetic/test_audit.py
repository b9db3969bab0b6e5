import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import privnb
from privnb.datasets import people
from privnb.dp import audit_synthetic
from tests.support import check_report

EVERYONE = people(1_800, seed=3).drop(columns="name")
REAL, HOLDOUT, STRANGERS = (EVERYONE[start : start + 600] for start in (0, 600, 1_200))


def test_errors_are_total_variation_distances():
    real = pd.DataFrame({"a": list("xxyy"), "b": [0, 0, 1, 1]})
    made = pd.DataFrame({"a": list("xxxy"), "b": [0, 1, 1, 0]})

    found = audit_synthetic(real, made)

    assert found.one_way.to_dict() == {"a": 0.25, "b": 0}
    assert found.two_way.iloc[0].tolist() == ["a", "b", 0.75, 0.5]
    assert found.copied.tolist() == [True, True, False, False]


def test_other_people_are_useful_and_leak_nothing():
    found = audit_synthetic(REAL, STRANGERS, HOLDOUT, target="income")

    assert (found.leaks, found.copies) == (False, 0)
    assert found.membership.low < 0.5 < found.membership.high
    assert found.nearer == pytest.approx(0.5, abs=0.08)
    assert found.accuracy["synthetic"] > found.accuracy["guess"] + 0.15


def test_shuffled_columns_keep_each_column_and_teach_nothing():
    rng = np.random.default_rng(0)
    shuffled = REAL.apply(lambda column: rng.permutation(column.to_numpy()))

    found = audit_synthetic(REAL, shuffled, HOLDOUT, target="occupation")

    assert found.one_way.max() == 0
    assert found.accuracy["synthetic"] < found.accuracy["real"] - 0.1


def test_jitter_hides_from_exact_copies_but_not_from_the_other_attacks():
    jittered = REAL.assign(income=REAL["income"] * 1.03, age=REAL["age"] + 1)

    found = audit_synthetic(REAL, jittered, HOLDOUT)

    assert (found.copies, found.leaks) == (0, True)
    assert min(found.nearer, found.membership.auc, found.membership.found) > 0.95


def test_a_few_copied_rows_are_found_and_named():
    found = audit_synthetic(REAL, pd.concat([STRANGERS, REAL[100:115]]), HOLDOUT)

    assert found.leaks
    assert found.copied[found.copied].index.tolist() == list(range(100, 115))


def test_a_few_near_copies_are_a_leak_though_the_auc_is_not():
    near = REAL[:30].assign(income=REAL["income"][:30] + 1)

    found = audit_synthetic(REAL, pd.concat([STRANGERS, near]), HOLDOUT)

    assert (found.copies, found.leaks) == (0, True)
    assert "rows very like theirs" in repr(found)


def test_rows_that_many_people_share_are_copies_by_chance():
    found = audit_synthetic(REAL, STRANGERS, HOLDOUT, columns=["sex", "occupation", "diagnosis"])

    assert found.copies == pytest.approx(found.copies_by_chance, rel=0.1)
    assert found.copies > 400
    assert found.leaks is False


def test_nearest_records_agree_with_brute_force():
    rng = np.random.default_rng(0)
    real, made, holdout = (pd.DataFrame(rng.choice(list("abc"), (60, 6))) for _ in range(3))
    codes = [table.map(ord).to_numpy() for table in (real, made, holdout)]
    member, outsider = (cdist(codes[1], codes[i], "hamming").min(axis=1) for i in (0, 2))

    found = audit_synthetic(real, made, holdout)

    assert found.nearer == pytest.approx(np.mean(np.sign(outsider - member)) / 2 + 0.5)


def test_copies_cannot_hide_behind_a_file_a_type_a_new_id_or_a_blank_column():
    real = REAL.assign(
        id=range(600),
        notes=[f"note {row}" for row in range(600)],
        sex=REAL["sex"].astype("category"),
        cost=(REAL["cost"] / 7).astype("float32").where(REAL["age"] > 30),
        age=REAL["age"].astype("int8[pyarrow]"),
        birth_date=REAL["birth_date"].dt.tz_localize("Europe/Paris"),
    )
    saved = real.assign(id=real["id"] + 1_000, notes=None).to_csv(index=False)

    found = audit_synthetic(real, pd.read_csv(io.StringIO(saved), dtype={"postal_code": str}))

    assert (found.copies, found.leaks) == (600, None)
    assert "'id' and 'notes'" in found.notices[0]


@pytest.mark.parametrize("holdout", [None, HOLDOUT.assign(name="x")])
def test_the_report_shows_no_cell(holdout, tmp_path):
    real = REAL.assign(name="SECRET-NAME")
    real.loc[0, ["occupation", "income"]] = ["SECRET-JOB", 987_654_321]

    found = audit_synthetic(real, real, holdout)

    assert "A real value of 'name' is in 600" in repr(found)
    check_report(found, tmp_path, secrets=["SECRET", "987654321", "987,654,321"])


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 3), (5, 1)])
def test_tiny_tables_with_odd_labels_get_a_report(shape, tmp_path):
    table = pd.DataFrame(np.ones(shape), index=[0] * shape[0])
    table.columns = pd.MultiIndex.from_product([["$x$"], range(shape[1])])

    check_report(audit_synthetic(table, table, table), tmp_path)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((REAL, REAL[:0]), {}, "empty"),
        ((REAL, REAL.to_numpy()), {}, "DataFrame"),
        ((REAL, REAL.add_prefix("x")), {}, "share no column"),
        ((REAL, REAL, HOLDOUT[["age"]]), {}, "holdout lacks"),
        ((REAL, REAL.assign(age="SECRET")), {}, "holds numbers"),
        ((REAL, REAL.assign(birth_date=1)), {}, "holds dates"),
        ((REAL, REAL), {"target": "age", "columns": ["sex"]}, "target"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(privnb.InputError, match=message) as error:
        audit_synthetic(*arguments, **options)

    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize("members_only", [True, False])
def test_real_names_beside_invented_values_are_a_leak(tmp_path, members_only):
    everyone = pd.DataFrame({"email": [f"SECRET{n}@example.org" for n in range(600)], "x": 1})
    real, holdout = everyone[:300], everyone[300:]
    made = real[::2] if members_only else everyone[::2]

    found = audit_synthetic(real, made, holdout, columns=["x"])

    assert found.leaks == members_only
    assert found.identifiers == ("email",) * members_only
    assert ("It names people" in repr(found)) == members_only
    check_report(found, tmp_path, secrets=["SECRET"])


@pytest.mark.parametrize("held_out", [True, False])
def test_a_rare_outcome_is_judged_by_its_auc(held_out):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.normal(size=4_000), "age": rng.normal(size=4_000)})
    table["harmed"] = 2 * table["dose"] + rng.logistic(size=4_000) > 5
    real, holdout = table[:2_000], table[2_000:]
    made = real.assign(harmed=rng.permutation(real["harmed"]))

    found = audit_synthetic(real, made, holdout if held_out else None)

    assert found.accuracy["synthetic"] > 0.95
    assert found.auc["real"] > 0.85 > 0.7 > found.auc["synthetic"]
    assert "AUC for harmed" in repr(found)

import pandas as pd

from privnb.datasets import hospital


def test_every_link_leads_somewhere_and_a_seed_repeats():
    patients, visits, diagnoses = hospital(200, month=2, seed=3).values()
    assert patients["patient_id"].is_unique
    assert visits["visit_id"].is_unique
    assert set(visits["patient_id"]) == set(patients["patient_id"])
    assert set(diagnoses["visit_id"]) == set(visits["visit_id"])
    assert (visits["discharged"] >= visits["admitted"]).all()
    noted = visits.dropna().merge(patients)
    assert len(noted) > 100
    assert all(name in note for name, note in zip(noted["name"], noted["note"], strict=True))
    pd.testing.assert_frame_equal(visits, hospital(200, month=2, seed=3)["visits"])
    assert not visits.equals(hospital(200, month=2, seed=4)["visits"])


def test_next_month_repeats_the_rows_of_those_who_stayed():
    january, february = hospital(300, month=1), hospital(300, month=2)
    before, after = (set(each["patients"]["patient_id"]) for each in (january, february))
    assert (len(after - before), len(before - after)) == (9, 3)
    stayed = january["visits"][january["visits"]["patient_id"].isin(after)]
    old = february["visits"]["admitted"] < "2025-02-01"
    pd.testing.assert_frame_equal(february["visits"][old], stayed.reset_index(drop=True))
    assert february["visits"]["admitted"][~old].dt.month.unique().tolist() == [2]

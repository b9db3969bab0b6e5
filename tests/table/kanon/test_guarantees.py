"""Every method keeps its promises on odd frames, as judged by the oracle."""

import dataclasses
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table._kanon._methods import _mondrian
from tests.table import oracle
from tests.table.hierarchy.test_labels import covers

METHODS = ["mondrian", "lattice", "mdav"]
DEMANDS = st.sampled_from(
    [
        {},
        {"l": 2},
        {"l": 2, "diversity": "entropy"},
        {"l": 2, "diversity": "recursive", "c": 2},
        {"t": 0.2},
        {"t": 0.0},
        {"l": 2, "t": 0.35},
    ]
)
pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=90)
@given(data=st.data(), k=st.integers(1, 5), demands=DEMANDS, by_person=st.booleans())
def test_every_class_meets_the_request_and_every_label_is_true(method, data, k, demands, by_person):
    kinds = ("int", "unsigned") if method == "mdav" else tuple(oracle.KINDS)
    frame, qi, kind = data.draw(oracle.odd_tables(kinds))
    original = frame.copy(deep=True)
    secrets = oracle.cells(frame, "secret")
    people = oracle.cells(frame, "who" if by_person else "row")
    order = oracle.order_of(kind)
    suppress = data.draw(st.sampled_from([0, 0.2]))
    try:
        release = frame.priv.anonymize(
            k,
            qi,
            sensitive="secret",
            keep=["row"] if by_person else ["row", "who"],
            person="who" if by_person else False,
            method=method,
            suppress=suppress,
            loss=data.draw(st.sampled_from(["gcp", "loss", "discernibility"])),
            **demands,
        )
    except privnb.Infeasible:
        assert not oracle.passes(range(len(frame)), people, secrets, order, k, **demands)
        return

    source = oracle.cells(release.data, "row")
    found = oracle.classes(release.data, qi)
    for members in found:
        rows = [source[i] for i in members]
        assert oracle.passes(rows, people, secrets, order, k, **demands)
    assert oracle.cells(release.data, "secret") == [secrets[row] for row in source]
    for name in qi if method != "mdav" else ():
        raw, labels = oracle.cells(frame, name), oracle.cells(release.data, name)
        assert all(
            oracle.covers(label, raw[row], {*labels})
            for label, row in zip(labels, source, strict=True)
        )
        rare = oracle.rare_values(raw, people, k)
        assert not any(oracle.names(label, value) for label in {*labels} for value in rare)
        own = covers(dict(release.data.items())[name].tolist(), dict(frame.items())[name].tolist())
        assert own[range(len(source)), source].all()
    left_out = sorted({*range(len(frame))} - {*source})
    assert len(set(source)) == len(source) and len(left_out) <= suppress * len(frame)
    assert release.suppressed.equals(frame.index[left_out])
    assert release.after.classes == len(found)
    assert release.after.t <= demands.get("t", 1) + 1e-9
    assert all(shares.sum().round(9).eq(1).all() for shares in release.distributions.values())
    assert repr(release) and release.to_dict()
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
@given(table=oracle.odd_tables())
def test_labels_do_not_depend_on_the_order_of_rows(method, table):
    frame, qi, _ = table

    def labels(rows):
        release = rows.priv.kanon(2, qi, keep="row", method=method, suppress=0.1)
        return sorted(release.itertuples(index=False), key=lambda row: row[-2])

    assert str(labels(frame[::-1])).replace("-0.0", "0.0") == str(labels(frame)).replace(
        "-0.0", "0.0"
    )


@given(table=oracle.odd_tables(("int", "nullable", "boolean", "text", "date", "zoned", "duration")))
def test_labels_still_cover_their_rows_after_a_trip_through_csv(table):
    frame, qi, _ = table
    release = frame.priv.kanon(2, qi, keep="row")
    back = pd.read_csv(io.StringIO(release.to_csv(index=False)), dtype=str)
    for place in range(len(qi)):
        covered = covers(back.iloc[:, place].tolist(), frame.iloc[:, place].tolist())
        assert covered[range(len(back)), back["row"].astype(int)].all()


@pytest.mark.parametrize("method", METHODS)
def test_a_frequent_visitor_does_not_hide_behind_their_own_rows(method):
    visits = pd.DataFrame({"patient": [*"aaaaabcdef"], "age": [91] * 5 + [30, 31, 32, 33, 34]})
    visits["whose"] = visits["patient"]

    release = visits.priv.kanon(3, ["age"], person="patient", keep=["whose"], method=method)

    assert list(release) == ["age", "whose"]
    assert release.groupby("age", dropna=False)["whose"].nunique().min() >= 3


@pytest.mark.parametrize("method", METHODS)
def test_a_kept_person_column_is_refused_if_it_would_join_classes(method):
    visits = pd.DataFrame({"who": [*"aabbccdd"], "age": [30, 60] * 4, "born": [1, 1, 2, 2] * 2})

    with pytest.raises(privnb.InputError, match="Take it out of keep="):
        visits.priv.kanon(2, ["age"], person="who", keep="who", method=method)
    release = visits.priv.kanon(2, ["born"], person="who", keep="who", method=method)
    assert release.groupby("who")["born"].nunique().max() == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_release_carries_no_index_order_attrs_or_unused_categories(method):
    frame = pd.DataFrame(
        {
            "age": np.arange(200) // 2,
            "row": range(200),
            "ward": pd.Categorical(["z", "a"] * 100, categories=["z", "gone", "a"]),
        },
        index=pd.Index([f"P{i}" for i in range(200)], name="patient"),
    )
    frame.attrs["source"] = "registry"

    release = frame.priv.kanon(10, "age", keep="row", method=method, seed=1)

    assert release.index.identical(pd.RangeIndex(200))
    assert not release.attrs and not any(column.attrs for _, column in release.items())
    assert list(release["ward"].cat.categories) == ["a", "z"]
    rising = release.groupby("age")["row"].diff().dropna() > 0
    assert 0.3 < rising.mean() < 0.7
    assert release.equals(frame.priv.kanon(10, "age", keep="row", method=method, seed=1))
    assert not release.equals(frame.priv.kanon(10, "age", keep="row", method=method))


def test_spellings_of_one_value_cannot_tell_a_class_s_members_apart():
    frame = pd.DataFrame({"a": pd.Series([None, np.nan, pd.NA], dtype=object), "b": [0.0, -0.0, 0]})
    assert len({*map(str, frame.priv.kanon(3).to_numpy().tolist())}) == 1


@pytest.mark.parametrize(
    ("demands", "fault"),
    [
        ({"k": 3}, "under k=3"),
        ({"k": 2, "person": "who"}, "under k=2"),
        ({"k": 1, "l": 2}, "under l=2"),
        ({"k": 1, "l": 2, "diversity": "entropy", "sensitive": "skewed"}, "entropy"),
        ({"k": 1, "l": 2, "diversity": "recursive", "c": 2, "sensitive": "skewed"}, "dominates"),
        ({"k": 1, "t": 0.3}, "beyond t"),
        ({"k": 1, "t": 0.3, "distance": "equal"}, "beyond t"),
    ],
)
def test_the_check_withholds_what_a_faulty_search_made(monkeypatch, demands, fault):
    frame = pd.DataFrame(
        {"age": [1, 1, 1, 2, 2], "who": [*"aaabc"], "pay": [5, 5, 5, 6, 7], "skewed": [*"xxyyz"]}
    )
    monkeypatch.setattr(_mondrian, "mondrian", lambda keys, *_: keys.classes())

    with pytest.raises(privnb.CheckFailed, match=fault):
        frame.priv.kanon(**{"qi": "age", "sensitive": "pay", **demands})


def test_the_check_counts_the_rows_left_out(monkeypatch):
    honest = _mondrian.label_classes

    def careless(*arguments):
        recoding = honest(*arguments)
        return dataclasses.replace(recoding, class_of_key=np.array([0, -1]))

    monkeypatch.setattr(_mondrian, "label_classes", careless)
    with pytest.raises(privnb.CheckFailed, match="more rows left out"):
        pd.DataFrame({"age": [1, 1, 2, 2]}).priv.kanon(2, suppress=0.25)

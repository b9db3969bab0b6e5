import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.datasets import people, voters
from privnb.table import linkage_attack
from privnb.table._attacks import _indexing, _join
from tests.support import check_report

PUBLIC = ["birth_date", "sex", "postal_code"]
VALUES = [*range(12), None]


@pytest.fixture(scope="module")
def patients():
    return people(600, seed=2)


def test_a_voter_list_finds_what_a_plain_join_finds(patients):
    town = voters(patients)
    published = patients.drop(columns="name").sample(frac=1, random_state=0)
    joined = town.merge(published, on=PUBLIC)["name"].value_counts()

    attack = linkage_attack(published, town, PUBLIC)

    assert attack.candidates.tolist() == joined.reindex(town["name"], fill_value=0).tolist()
    assert attack.singled_out == (joined == 1).sum() > 470
    found = published.iloc[attack.matches][PUBLIC].to_numpy()
    assert (found == town.loc[attack.matches.index, PUBLIC].to_numpy()).all()


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
@pytest.mark.parametrize("through_a_file", [False, True])
def test_k_anonymity_leaves_everyone_k_candidates(patients, method, through_a_file, tmp_path):
    on = [*PUBLIC, "occupation", "income"]
    table = patients[on].mask(np.random.default_rng(0).random((600, 5)) < 0.03)
    release = table.priv.anonymize(5, on, method=method, seed=1)
    if through_a_file:
        release.save(tmp_path / "release.csv")
        release = pd.read_csv(tmp_path / "release.csv", dtype=str)

    attack = linkage_attack(release, table, on)

    assert linkage_attack(table, table, on).singled_out > 590
    assert attack.candidates.min() >= 5
    assert attack.singled_out == 0


@pytest.mark.parametrize("rows", [600, 7])
def test_group_means_are_matched_by_the_nearest(patients, rows):
    table = patients[["age", "income"]]
    release = table.priv.kanon(4, ["age", "income"], method="mdav")

    attack = linkage_attack(release, table.head(rows), ["age", "income"])

    assert attack.candidates.min() >= 4
    assert "nearest" in repr(attack)
    assert linkage_attack(release, table, ["age", "income"], means=False).unmatched > 550


def test_whole_means_are_noticed_also_by_someone_who_knows_few_people():
    means = pd.DataFrame({"age": [31.0] * 3 + [41.0] * 3})
    source = pd.DataFrame({"age": [30, 31, 32, 40, 41, 42]})

    assert linkage_attack(means, source, "age").candidates.tolist() == [3] * 6
    assert linkage_attack(means, source.head(2), "age").candidates.tolist() == [3, 3]


@st.composite
def labels(draw):
    """A label with the values that it stands for, known without parsing it."""
    low, high = sorted(draw(st.tuples(st.integers(0, 11), st.integers(0, 11))))
    span, members = set(range(low, high + 1)), draw(st.sets(st.sampled_from(VALUES), min_size=1))
    written = ", ".join("missing" if member is None else str(member) for member in members)
    return draw(
        st.sampled_from(
            [
                (str(low), {low}),
                (None, {None}),
                ("*", set(VALUES)),
                (f"[{low}, {high}]", span),
                (f"[{low}, {high}] or missing", {*span, None}),
                (f"{{{written}}}", members),
            ]
        )
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(labels(), min_size=1, max_size=8), st.integers(1, 3), st.sampled_from([3, 2**20]))
def test_candidates_equal_those_found_by_trying_every_pair(pool, width, chunk):
    rng = np.random.default_rng(len(pool))
    rows = [[pool[i] for i in row] for row in rng.integers(len(pool), size=(25, width))]
    targets = [[VALUES[i] for i in row] for row in rng.integers(13, size=(80, width))]
    release = pd.DataFrame([[text for text, _ in row] for row in rows])
    expected = [
        sum(all(v in under for v, (_, under) in zip(target, row, strict=True)) for row in rows)
        for target in targets
    ]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_indexing, "CHUNK", chunk)
        patch.setattr(_join, "CHUNK", chunk)
        attack = linkage_attack(release, pd.DataFrame(targets), list(range(width)), means=False)

    assert attack.candidates.tolist() == expected


def test_every_kind_of_label_is_read_for_what_it_covers():
    written = ["476**", "4****", "*", "07", "7", "{a, missing}", '{"[x"}', "[0.5, 7]", None, "a"]
    written += ["[1980-01-01, 1980-12-31] or missing", "1980-05-17", "True", f"[1, {2**60}]"]
    raw = ["47677", 47602, "476", "07", 7, 0.5, "a", "[x", None, True, 2**60, 2**60 + 1]
    raw += [pd.Timestamp("1980-05-17"), "1980-12-31", pd.Timestamp("1981-01-01")]
    known = pd.DataFrame({"x": pd.Series(raw, dtype=object)})

    under = [[0, 1], [0, 1], range(15), [3, 4], [4], [6, 8], [7], [3, 4, 5], [8], [6]]
    under += [[8, 12, 13], [12], [9], [0, 1, 2, 3, 4, 10]]

    for label, places in zip(written, under, strict=True):
        attack = linkage_attack(pd.DataFrame({"x": [label]}), known, "x")
        assert np.flatnonzero(attack.candidates).tolist() == list(places), label


def test_labels_of_your_own_hierarchy_are_looked_up_and_their_absence_is_pointed_out():
    tree = pd.DataFrame({0: [20, 21, 40], 1: ["15-19", "20-39", "20-39"], 2: "*"})
    release, known = (
        pd.DataFrame({"age": ["15-19", "20-39", "20-39"]}),
        tree[[0]].set_axis(["age"], axis=1),
    )

    attack = linkage_attack(release, known, "age", hierarchies={"age": tree})

    assert attack.candidates.tolist() == [1, 2, 2]
    assert "hierarchies=" in repr(linkage_attack(release, known, "age"))


def test_one_persons_many_rows_are_one_candidate_when_the_person_is_named():
    release = pd.DataFrame({"age": ["91", "[90, 99]", "91", "30", "30"], "id": [*"aaabc"]})
    known = pd.DataFrame({"age": [91, 30, 5]})

    assert linkage_attack(release, known, "age", person=False).candidates.tolist() == [3, 2, 0]
    assert linkage_attack(release, known, "age", person="id").candidates.tolist() == [1, 2, 0]


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_types_and_indexes_do_not_matter(patients, backend):
    known = patients.head(50).assign(birth_date=lambda t: t["birth_date"].dt.tz_localize("UTC"))
    on = [*PUBLIC, "age"]
    release = pd.read_csv(io.StringIO(known.to_csv()), dtype={"postal_code": "category"})
    known = known.convert_dtypes(dtype_backend=backend).set_index(["occupation", "diagnosis"])

    attack = linkage_attack(release, known, on)

    assert attack.candidates.index.equals(known.index)
    assert attack.matches.tolist() == list(range(50))


@pytest.mark.parametrize("released", [["s3cret", "b"], ["*", "*"], ["c", "d"]])
def test_the_report_shows_no_cell(released, tmp_path):
    known = pd.DataFrame({"x": ["s3cret", "b"]}, index=["s3cret", "b"])

    check_report(linkage_attack(pd.DataFrame({"x": released}), known, "x"), tmp_path, ["s3cret"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"on": []}, "names no column"),
        ({"on": "agee"}, "Did you mean 'age'"),
        ({"known": pd.DataFrame({"x": [1]})}, "in known"),
        ({"known": pd.DataFrame({"age": []})}, "empty"),
        ({"known": pd.DataFrame({"age": [[1]]})}, "lists"),
        ({"release": "file.csv"}, "DataFrame"),
        ({"hierarchies": {"age": [1]}}, "raw value first"),
        ({"hierarchies": {"x": pd.DataFrame([[1, "*"]])}}, "no table here has"),
    ],
)
def test_bad_input_is_refused(change, message):
    table = pd.DataFrame({"age": [1]})

    with pytest.raises(privnb.InputError, match=message):
        linkage_attack(**{"release": table, "known": table, "on": "age", **change})

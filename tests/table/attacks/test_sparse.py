import math

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.datasets import ratings
from privnb.table import sample_knowledge, sparse_attack
from privnb.table._attacks import _indexing
from tests.support import check_report


@pytest.fixture(scope="module")
def films():
    return ratings(400, 500, seed=1)


@pytest.fixture(scope="module")
def known(films):
    return sample_knowledge(films, 8, wrong=2, targets=100, seed=1)


def test_eight_fuzzy_ratings_find_nearly_everyone(films, known):
    attack = sparse_attack(films, known)

    assert attack.right >= 90
    assert attack.right + attack.wrong + attack.no_claim == attack.targets == 100
    assert attack.claimed_when_absent < 30


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_blurred_dates_do_not_stop_it_but_cutting_the_records_apart_does(films, known):
    blurred = films.priv.generalize(widths={"date": "year"}, keep="user")
    apart = films.priv.swap("user", seed=1)

    assert sparse_attack(blurred, known).right > 60
    assert sparse_attack(apart, known).right <= 1


def plain_eccentricity(release, facts):
    raters = release.groupby("item")["user"].nunique()
    scores = dict.fromkeys(release["user"], 0.0)
    for fact in facts.itertuples():
        best = {}
        for row in release[release["item"] == fact.item].itertuples():
            stars, days = abs(row.rating - fact.rating), abs((row.date - fact.date).days)
            likeness = math.exp(-stars / 1.5) + math.exp(-days / 30)
            best[row.user] = max(best.get(row.user, 0), likeness)
        for user, likeness in best.items():
            scores[user] += likeness / math.log(max(2, raters[fact.item]))
    second, first = sorted(scores.values())[-2:]
    return (first - second) / np.std(list(scores.values())), max(scores, key=scores.get)


def test_scores_equal_the_papers_formula_with_and_without_the_target(monkeypatch):
    monkeypatch.setattr(_indexing, "CHUNK", 300)
    table = ratings(30, 60, seed=2)
    table = pd.concat([table, table.head(80).assign(rating=1)])
    facts = sample_knowledge(table, 3, wrong=1, targets=15, seed=2)
    present = {user: plain_eccentricity(table, rows) for user, rows in facts.groupby("user")}
    absent = [
        plain_eccentricity(table[table["user"] != u], rows)[0] for u, rows in facts.groupby("user")
    ]

    attack = sparse_attack(table, facts, eccentricity=0.7)

    assert attack.eccentricity.to_dict() == pytest.approx({u: e for u, (e, _) in present.items()})
    assert attack.matches.to_dict() == {u: best for u, (e, best) in present.items() if e >= 0.7}
    assert attack.claimed_when_absent == sum(e >= 0.7 for e in absent) > 0


def test_new_ids_are_marked_by_truth_and_never_reported_as_safe(films, known, tmp_path):
    renamed = films.assign(user="s3cret" + films["user"].astype(str))
    truth = {user: f"s3cret{user}" for user in films["user"].unique()}

    unmarked, marked = sparse_attack(renamed, known), sparse_attack(renamed, known, truth=truth)

    assert unmarked.right is None
    assert unmarked.claimed == marked.claimed >= marked.right >= 90
    for report in (marked, unmarked):
        check_report(report, tmp_path, ["s3cret", "film "])


def test_text_from_a_file_and_other_types_give_the_same_result(films, known):
    zoned = known.assign(date=known["date"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    usual = sparse_attack(films, known).eccentricity.tolist()

    for release, facts in [
        (films.astype(str), known),
        (films.astype("category"), zoned.convert_dtypes(dtype_backend="pyarrow")),
    ]:
        assert sparse_attack(release, facts).eccentricity.tolist() == pytest.approx(usual)


def test_items_alone_can_be_enough(films):
    purchases = films[["user", "item"]]
    attack = sparse_attack(purchases, rating=None, date=None, seed=1)
    blank = sparse_attack(purchases.assign(rating="*"), date=None, seed=1)

    assert attack.right == blank.right > 200


def test_unknown_items_and_a_lone_record_give_no_claim(films, known):
    assert sparse_attack(films, known.assign(item="other")).no_claim == 100
    assert sparse_attack(films[films["user"] == 1], known).no_claim == 100


def test_sampled_knowledge_is_as_vague_as_asked(films):
    facts = sample_knowledge(films, 4, days=3, targets=50, seed=1)
    joined = facts.merge(films, on=["user", "item", "rating"])
    misled = sample_knowledge(films, 4, wrong=4, seed=1)

    assert len(joined) == len(facts) == 200
    assert set((joined["date_x"] - joined["date_y"]).dt.days) == set(range(-3, 4))
    assert len(misled.merge(films, on=["user", "item"])) < len(misled) / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: sparse_attack(t.drop(columns="rating")), "no such column"),
        (lambda t: sparse_attack(t.assign(rating="s3cret")), "no number"),
        (lambda t: sparse_attack(t.assign(date="s3cret")), "raw dates"),
        (lambda t: sparse_attack(t, eccentricity=0), "above 0"),
        (lambda t: sparse_attack(t, truth=[1]), "dict or a Series"),
        (lambda t: sample_knowledge(t, 2, wrong=3), "wrong=2"),
        (lambda t: sample_knowledge(t, days=10**9), "at most"),
    ],
)
def test_bad_input_is_refused(films, call, message):
    with pytest.raises(privnb.InputError, match=message) as caught:
        call(films.head(50))
    assert "s3cret" not in str(caught.value)

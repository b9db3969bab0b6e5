"""A release that was saved and read back by plain pandas is as open to attack as it was."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import table
from privnb._io._saving import write_table
from privnb.datasets import ratings

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

TEXTS = ["=1+1", "+44 20", "-ve", "@home", "'=quoted", "'tis", "plain", None]


@pytest.fixture(params=[pd.read_csv, privnb.read], ids=["pandas", "privnb"])
def reread(request, tmp_path):
    def through_a_file(rows):
        write_table(rows, tmp_path / "release.csv")
        return request.param(tmp_path / "release.csv")

    return through_a_file


@pytest.fixture(scope="module")
def raw():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "text": rng.choice(TEXTS, 80),
            "+/-": rng.choice(["+4420", "+4421", "-4520"], 80),
            "long": rng.normal(size=80) / 100,
            "short": rng.normal(size=80).astype("float32"),
            "result": rng.choice(["+ve", "-ve", "=?"], 80),
        }
    )


@pytest.mark.parametrize("on", ["text", "+/-", "long", "short"])
def test_everyone_keeps_their_candidates(raw, reread, on):
    expected = raw.groupby(on, dropna=False)["result"].transform("size")

    assert table.linkage_attack(reread(raw), raw, on).candidates.tolist() == expected.tolist()


def test_guarded_prefixes_and_labels_of_a_hierarchy_still_cover(reread):
    known = pd.DataFrame({"code": ["+4420", "+4421", "+4520"], "change": [-5, None, 3]})
    own = {"change": pd.DataFrame({0: [-5, None, 3], 1: ["-5 or missing"] * 2 + ["+3 or more"]})}
    release = known.priv.generalize({"change": 1}, prefixes={"code": 3}, hierarchies=own)

    attack = table.linkage_attack(reread(release), known, ["code", "change"], hierarchies=own)

    assert attack.candidates.tolist() == [2, 2, 1]


def test_a_quote_that_belongs_to_the_data_is_left_alone(reread):
    known = pd.DataFrame({"text": ["'=a", "'=a", "b"]})

    for release in (known, reread(known)):
        assert table.linkage_attack(release, known, "text").candidates.tolist() == [2, 2, 1]


def test_the_other_attacks_give_the_same_figures(raw, reread):
    qi = ["text", "+/-"]
    first, second = (raw.priv.kanon(k, qi, keep=["long", "short"], seed=k) for k in (2, 3))
    films = ratings(40, seed=1)
    films = films.assign(user="@" + films["user"].astype(str), item="=" + films["item"].astype(str))
    known = table.sample_knowledge(films, seed=1)

    def figures(read):
        attacks = [
            table.homogeneity_attack(read(first), qi, "result", ruled_out="+ve"),
            table.order_attack(read(raw), raw, qi, seed=1),
            table.complementary_attack(read(first), second, raw, qi, sensitive="result"),
            table.complementary_attack(first, read(second), raw, qi, sensitive="result"),
            table.complementary_attack(read(first), read(second), raw, "+/-", sensitive="result"),
            table.sparse_attack(read(films), known),
        ]
        return [attack.to_dict() for attack in attacks]

    assert figures(reread) == figures(lambda rows: rows)


def test_a_word_that_pandas_read_as_missing_is_pointed_out(tmp_path):
    known = pd.DataFrame({"country": ["NA", "ZA", "ZA"], "age": [30, 40, 50]})
    path = tmp_path / "release.csv"
    write_table(known, path)

    notice = " ".join(table.linkage_attack(pd.read_csv(path), known, "country").notices)
    assert "'country'" in notice and "privnb.read" in notice and "NA" not in notice
    assert table.linkage_attack(privnb.read(path), known, "country").singled_out == 1

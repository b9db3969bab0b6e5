"""Wherever an attack takes a table, a Release stands for its released rows."""

import pandas as pd
import pytest

from privnb import table
from privnb.datasets import ratings
from tests.table.attacks.frames import QI

ATTACKS = {
    "linkage": lambda t: table.linkage_attack(t, t, QI),
    "homogeneity": lambda t: table.homogeneity_attack(t, QI, "diagnosis"),
    "order": lambda t: table.order_attack(t, t, QI, seed=1),
    "complementary": lambda t: table.complementary_attack(t, t, t, QI, sensitive="diagnosis"),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_a_release_is_attacked_as_its_rows_are(patients, name):
    release = patients.head(100).priv.anonymize(3, QI, sensitive="diagnosis", seed=1)

    assert ATTACKS[name](release).to_dict() == ATTACKS[name](release.data).to_dict()


def test_a_release_of_ratings_is_sampled_and_attacked_as_its_rows_are():
    kept = ["user", "item", "date"]
    release = ratings(20, seed=1).priv.anonymize(2, "rating", keep=kept, person=False, seed=1)

    pd.testing.assert_frame_equal(
        table.sample_knowledge(release, seed=1), table.sample_knowledge(release.data, seed=1)
    )
    attack = table.sparse_attack(release, release)
    assert attack.to_dict() == table.sparse_attack(release.data, release.data).to_dict()
    assert attack.right == 20

import pytest

import privnb
from privnb.datasets import profiles
from tests.preference.tables import long
from tests.support import with_images_decoded


def test_the_explorer_follows_its_controls_names_nobody_and_shows_code_that_reproduces_it():
    settings = profiles(60, seed=5).assign(user=lambda table: "SECRET" + table["user"].astype(str))
    box = privnb.preference.explore(settings, sensitivity={"phone": 2}, cares_most=3)

    box.controls["percentile"].value = 100
    box.controls["clusters"].value = 2

    names = {"privnb": privnb, "settings": settings}
    exec(box.code, names)
    result = names["result"]
    assert names["user"] == result.scores.idxmax()
    assert result.clusters.max() == 1
    assert f"scores {result.scores.max():.2f}, above 59 of 60" in box.output.value
    assert f"{result.plan(names['user'])['score'].iloc[-1]:.3f}".rstrip("0") in box.output.value
    assert "SECRET" not in with_images_decoded(box.output.value + box.code + repr(box))


def test_the_explorer_opens_on_one_private_user_and_says_what_it_guessed():
    box = privnb.preference.explore(long((1, "phone", None, 1, 1)))

    assert "Nothing is shown" in box.output.value
    assert "No level was given" in box.status.value


def test_bad_settings_raise_before_a_box_opens():
    with pytest.raises(privnb.InputError, match="'accessibility'"):
        privnb.preference.explore(long((1, "phone", 1, 9, 1)))

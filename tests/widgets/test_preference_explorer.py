import re

import pandas as pd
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
    plan = eval(box.code.splitlines()[-1], names)
    assert plan.equals(result.plan(result.scores.idxmax()))
    assert result.clusters.max() == 1
    assert f"scores {result.scores.max():.2f}, above 59 of 60" in box.output.value
    assert f"{plan['score'].iloc[-1]:.3f}".rstrip("0") in box.output.value
    assert "SECRET" not in with_images_decoded(box.output.value + box.code + repr(box))


def test_the_explorer_opens_on_one_private_user_and_says_what_it_guessed():
    box = privnb.preference.explore(long((1, "phone", None, 1, 1)))

    assert "Nothing is shown" in box.output.value
    assert "No level was given" in box.status.value


def test_bad_settings_raise_before_a_box_opens():
    with pytest.raises(privnb.InputError, match="'accessibility'"):
        privnb.preference.explore(long((1, "phone", 1, 9, 1)))


def chart_texts(page):
    return re.findall(r"<text[^>]*>([^<]*)</text>", with_images_decoded(page))


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize(
    "name",
    [
        "Who can see this part of your profile: {}",
        "Who can see the {} that is on your profile page",
        "privacy_settings_visibility_of_{}_to_other_members_of_the_site",
    ],
)
def test_long_names_keep_the_word_that_tells_them_apart_in_every_chart(name):
    fields = ["phone", "email", "employer"]
    wide = pd.DataFrame({name.format(field): [4, 3, 2] for field in fields})
    model = privnb.preference.fit(wide, cells="levels")

    for page in (
        privnb.preference.explore(wide, cells="levels").output.value,
        model._repr_html_(),
        model.score(wide)._repr_html_(),
    ):
        labels = [text for text in chart_texts(page) if "…" in text]
        assert [sum(field in label for label in labels) for field in fields] == [1, 1, 1]


def test_the_explorer_says_when_the_settings_form_fewer_clusters_than_were_asked_for():
    flags = pd.DataFrame({"phone": [1, 0, 1], "email": [1, 0, 1]})

    box = privnb.preference.explore(flags, cells="flags", clusters=5)

    assert "too little for 5 clusters: they form only 1" in box.status.value


def test_a_cluster_with_no_users_is_drawn_and_explained():
    box = privnb.preference.explore(profiles(5, seed=5), clusters=8)

    names = {"privnb": privnb, "your_settings": profiles(5, seed=5)}
    exec(box.code, names)
    empty = set(range(8)) - set(names["result"].clusters)
    assert chart_texts(box.output.value).count("no users") == len(empty) > 1
    assert f"{len(empty)} clusters have no users" in box.status.value

import re
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.memorization import canaries, deduplicate, exposure, plant


@given(st.text(max_size=8), st.integers(1, 260), st.integers(0, 9))
def test_canaries_are_distinct_repeatable_and_keep_the_text_around_the_holes(text, n, seed):
    template = text.replace("{", "{{").replace("}", "}}") + "{digits:1}%s{capitals:1}"

    made = canaries(template, n, seed=seed)

    assert len(set(made)) == n
    assert all(re.fullmatch(re.escape(text) + "[0-9]%s[A-Z]", canary) for canary in made)
    assert made == canaries(template, n, seed=seed)


@pytest.mark.parametrize(("template", "n"), [("{hex:40}", 500), ("{hex:3}", 3000)])
def test_holes_are_filled_uniformly(template, n):
    counts = Counter("".join(canaries(template, n, seed=1)))

    assert len(counts) == 16
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(
    "template",
    [
        *(f"SECRET {hole}" for hole in ("", "{digits}", "{digits:0}", "{digits:-1}", "{}", "}")),
        *(
            f"SECRET {hole}"
            for hole in ("{digits:6", "{SECRET:6}", "{digits:999999}", "{{digits:6}}")
        ),
        None,
    ],
)
def test_a_malformed_template_is_refused_unquoted_before_anything_is_scored(template):
    for call in (lambda: canaries(template, 1), lambda: exposure(pytest.fail, template, ["x"])):
        with pytest.raises(privnb.InputError, match="template") as refusal:
            call()
        assert "SECRET" not in str(refusal.value)


def test_planting_adds_the_copies_asked_for_and_keeps_the_rest_in_order():
    texts = pd.Series([f"text {n}" for n in range(200)], index=[0] * 200, dtype="category")

    planted = plant(texts, ["a", "b", "c"], [20, 0, 1], seed=1)

    assert [text for text in planted if len(text) > 1] == list(texts)
    assert Counter(text for text in planted if len(text) == 1) == {"a": 20, "c": 1}
    assert "a" in planted[:110] and "a" in planted[110:]
    assert plant([], "one secret", 2) == ["one secret"] * 2


def test_removing_duplicates_keeps_each_first_copy_as_written():
    texts = ["Caf\u00e9 1", "other", "cafe\u0301\t1 ", "other", "Caf\u00e9 2"]

    assert deduplicate(texts) == ["Caf\u00e9 1", "other", "Caf\u00e9 2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: canaries("{digits:1}", 11), "n=10"),
        (lambda: canaries("{digits:20}", 10**9), "limit"),
        (lambda: plant("SECRET", ["a"]), "splitlines"),
        (lambda: plant(pd.DataFrame({"text": ["SECRET"]}), ["a"]), "one column"),
        (lambda: plant(["SECRET", None], ["a"]), "1 value other than text"),
        (lambda: plant(["x"], ["a", "b"], [1]), "one for each"),
        (lambda: plant(["x"], ["a"], -1), "repeats"),
        (lambda: plant(["x"], ["a"], 10**12), "fewer"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        call()
    assert "SECRET" not in str(refusal.value)

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from privnb.text import find, redact

TEXT = "the kettle and the table"


@pytest.mark.parametrize(
    "known",
    [
        "Kettle",
        ["KETTLE", None, np.nan, ""],
        {"Ann Kettle"},
        np.array([["Kéttle, Ann"]]),
        (name for name in ["kettle"]),
        pd.Series(["Kettle"], dtype="category"),
        pd.DataFrame([[1, "Kettle"]], columns=["a", "a"]),
        [pd.Series(["Ann"]), pd.Series(["Kettle"])],
    ],
)
def test_known_values_come_in_any_container_case_and_accent(known):
    assert redact(TEXT, known=known) == "the [NAME] and the table"


def test_only_whole_words_match_and_nothing_is_a_pattern():
    assert redact(TEXT, known=["tab", "kettles", ".*", "("]) == TEXT


def test_ids_match_however_they_are_written():
    assert redact("see 7, then a 3 or A/003", known=[7.0, "a-03"]) == "see [ID], then [ID] or [ID]"


def test_an_address_goes_whole_and_leaves_its_ordinary_words_alone():
    result = redact(["in 2 cold water", "cold water"], known=["2 Cold Water"])

    assert result.tolist() == ["in [ID]", "cold water"]


def test_a_value_does_not_run_from_one_text_into_the_next():
    assert find(["take 2", "cold drinks"], known=["2 cold"]).empty


def test_one_value_among_very_many_is_found():
    known = pd.Series([f"P{at} cold {at}" for at in range(100_000)] + ["Ann Kettle"])

    assert redact(TEXT, known=known) == "the [NAME] and the table"


PHRASES = st.lists(st.sampled_from(["of", "the", "and"]), min_size=1, max_size=7).map(" ".join)


@given(st.lists(PHRASES, max_size=4), st.lists(PHRASES, max_size=4))
def test_phrases_are_found_just_where_a_plain_search_finds_them(texts, known):
    expected = {
        (row, at)
        for row, text in enumerate(texts)
        for value in known
        for match in re.finditer(rf"(?=\b{value}\b)", text)
        for at in range(match.start(), match.start() + len(value))
        if text[at] != " "
    }
    spans = find(texts, known=known).itertuples(index=False)

    gone = {(row, at) for row, start, end, _ in spans for at in range(start, end)}

    assert {(row, at) for row, at in gone if texts[row][at] != " "} == expected

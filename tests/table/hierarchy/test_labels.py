import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from privnb.table import linkage_attack
from privnb.table._attacks._covers import read_column, values_named
from privnb.table._hierarchy._labels import lone_label, range_label, set_label

TEXT = st.text('ab ,"{}[]*\\\n', max_size=4) | st.sampled_from(["missing", "(rare)"])


def covers(labels, values, hierarchy=None):
    """How the attacks read the labels, as a table of labels by values."""
    read = read_column(*(pd.Series(each, dtype=object) for each in (labels, values)), hierarchy)
    return read.covers(*np.ogrid[: len(read.labels), : len(read.values)])


@settings(max_examples=200)
@given(members=st.lists(TEXT, min_size=1), others=st.lists(TEXT), missing=st.booleans())
def test_a_set_covers_its_members_and_nothing_else(members, others, missing):
    covered = covers([set_label(members, missing)], [*members, *others, None])
    assume(set_label(members, missing) not in others)
    assert covered[0].tolist() == [*(text in members for text in members + others), missing]


@pytest.mark.parametrize("text", ["*", "[1, 5]", "{3}", "**", "(rare)"])
def test_text_that_looks_like_a_label_stands_only_for_itself(text):
    assert covers([lone_label(text)], [text, 3, "3", None]).tolist() == [[1, 0, 0, 0]]


def test_ranges_are_exact_where_floats_are_not():
    big, moment = 2**62, pd.Timestamp("2020-01-01 12:00", tz="UTC")
    tick = pd.Timedelta(1, "ns")
    labels = [range_label(big, big + 1), range_label(moment, moment + tick)]
    values = [big + 1, big + 2, moment.tz_convert("Asia/Tokyo"), moment + 2 * tick]
    assert covers(labels, values).tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]]


def test_a_hierarchy_s_labels_are_looked_up_and_never_parsed():
    table = pd.DataFrame([["20", "[15, 19]", "*"], ["15", "[10, 14]", "*"]])
    assert covers(["[15, 19]", "*"], [20, 15], table).tolist() == [[1, 0], [1, 1]]


def test_open_ranges_and_pools_cover_what_they_should():
    assert covers(["<= 19", ">= 90 or missing"], [-5, 19, 20, 90, 10**9, None]).tolist() == [
        [1, 1, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 1],
    ]
    labels = ["{cook, (rare)}", "(rare)", "{vet, 47***}"]
    assert covers(labels, ["cook", "vet", "spy", "47677", None]).tolist() == [
        [1, 0, 1, 0, 0],
        [0, 0, 1, 0, 0],
        [0, 1, 0, 1, 0],
    ]


def test_a_raw_table_s_own_brackets_are_not_read_as_labels():
    raw = pd.DataFrame(
        {"x": ["[1, 2]", "1", "2", "{x}", "x", "*", "{x, y}", "y", "(rare)", "a*", "ab"]}
    )
    assert linkage_attack(raw, raw, "x").singled_out == len(raw)
    assert linkage_attack(raw, raw[:3], "x").candidates.tolist() == [1, 1, 1]


def test_labels_overlap_exactly_when_a_value_that_they_name_lies_under_both():
    ranges = ["[100, 130]", "[130, 200] or missing", "[110, 115]", "<= 105", ">= 350", ">= 390"]
    labels = [*ranges, "{120, 300}", "300", "1**", "12*", "{3**, 120}", None, "*"]
    under = covers(labels, [*range(100, 400), None]).astype(int)
    seen = covers(labels, values_named(pd.Series(labels, dtype=object), None)).astype(int)
    assert ((seen @ seen.T > 0) == (under @ under.T > 0)).all()

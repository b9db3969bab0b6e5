import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from privnb.table._labels import Labels, lone_label, range_label, set_label

TEXT = st.text('ab ,"{}[]*\\\n', max_size=4) | st.just("missing")


@settings(max_examples=200)
@given(members=st.lists(TEXT, min_size=1), others=st.lists(TEXT), missing=st.booleans())
def test_a_set_covers_its_members_and_nothing_else(members, others, missing):
    covered = Labels([set_label(members, missing)]).covers([*members, *others, None])
    assert covered[0].tolist() == [*(text in members for text in members + others), missing]


@pytest.mark.parametrize("text", ["*", "[1, 5]", "{3}", "**"])
def test_text_that_looks_like_a_label_stands_only_for_itself(text):
    assert Labels([lone_label(text)]).covers([text, 3, "3", None]).tolist() == [[1, 0, 0, 0]]


def test_ranges_are_exact_where_floats_are_not():
    big, moment = 2**62, pd.Timestamp("2020-01-01 12:00", tz="UTC")
    tick = pd.Timedelta(1, "ns")
    labels = Labels([range_label(big, big + 1), range_label(moment, moment + tick)])
    values = [big + 1, big + 2, moment.tz_convert("Asia/Tokyo"), moment + 2 * tick]
    assert labels.covers(values).tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]]


def test_a_hierarchy_s_labels_are_looked_up_and_never_parsed():
    table = pd.DataFrame([["20", "[15, 19]", "*"], ["15", "[10, 14]", "*"]])
    assert Labels(["[15, 19]", "*"], table).covers([20, 15]).tolist() == [[1, 0], [1, 1]]


def test_labels_overlap_exactly_when_some_value_lies_under_both():
    labels = Labels(
        [
            "[100, 130]",
            "[130, 200] or missing",
            "[110, 115]",
            "{120, 300}",
            "300",
            "1**",
            "12*",
            "3**",
            None,
            "*",
        ]
    )
    under = labels.covers([*range(100, 400), None]).astype(int)
    assert (labels.overlaps(labels) == (under @ under.T > 0)).all()

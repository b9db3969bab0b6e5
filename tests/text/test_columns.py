"""What a column's other texts may and may not teach, and the shapes that columns come in."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.text import our_spans, score
from privnb.errors import InputError
from privnb.text import find, redact
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

WORDINGS = [
    "we gave {} today", "stopped {} again", "asked about {} twice", "still on {} now",
    "no {} since then", "more {} tomorrow", "try {} first", "without {} here",
]  # fmt: skip


def notes(word, ending=""):
    return pd.Series([wording.format(word) + ending for wording in WORDINGS])


def shows(result, word):
    return result.str.contains(word, case=False).any()


@pytest.mark.parametrize("word", ["zorblax", "ZBX", "417"])
@pytest.mark.parametrize(("people", "stays"), [(1, False), (4, False), (5, True)])
def test_an_unlisted_word_stays_only_if_five_people_use_it(word, people, stays):
    person = pd.Series(np.arange(len(WORDINGS)) % people)

    assert shows(notes(word).priv.redact(person=person), word) == stays


def test_spellings_of_one_id_and_blank_ids_do_not_make_a_crowd():
    person = ["p1", "P1", " p1", None, "", np.nan, "p2", "p3"]

    assert not shows(notes("zorblax").priv.redact(person=person), "zorblax")


def test_people_who_have_the_very_same_text_are_all_counted():
    assert shows(redact(["on zorblax"] * 5, person=[*"abcde"]), "zorblax")


def test_person_is_matched_by_index():
    texts = pd.Series(["on zorblax"] * 5 + ["fine"] * 5)
    person = pd.Series([*"aaaaabcdef"])

    assert not shows(texts.priv.redact(person=person[::-1]), "zorblax")


@pytest.mark.parametrize(
    "texts",
    [
        ["On Monday we told zorblax"] * 50,
        [f"Reminder {at} on Monday for zorblax {at} again" for at in range(50)],
        notes("zorblax"),
        notes("Zorblax"),
        notes("ZORBLAX").str.upper(),
    ],
    ids=["copies", "template", "lower", "title", "upper"],
)
def test_with_no_person_many_notes_may_be_about_one(texts):
    assert not shows(redact(texts), "zorblax")


def test_with_no_person_a_word_stays_if_careful_writers_give_it_no_capital():
    assert shows(notes("zorblax", ", until Monday").priv.redact(), "zorblax")


@pytest.mark.parametrize("name", ["Zorblax", "dr zorblax", "maria", "Brown", "48213", "93", "1931"])
def test_an_identifier_goes_however_many_people_share_it(name):
    result = notes(name).priv.redact(person=range(len(WORDINGS)))

    assert not shows(result, name.split()[-1])


@pytest.mark.parametrize("use", ["ask zorblax", "in zorblax's room", "cheers,\nzorblax"])
def test_one_plain_use_as_a_name_outweighs_many_people(use):
    texts = [*notes("zorblax"), *notes("zorblax", "!"), use]

    assert not shows(redact(texts, person=range(len(texts))), "zorblax")


def test_a_word_that_the_column_treats_as_a_person_goes_from_texts_without_capitals():
    texts = ["kettle rang", "spoke to kettle", "a form for kettle"]

    assert not shows(redact(texts), "kettle")
    assert shows(redact([*texts, "the kettle", "a kettle"]), "for kettle")


def test_a_word_that_some_write_as_a_name_is_not_jargon():
    texts = pd.concat([notes("zorblax"), notes("Dr Zorblax")], ignore_index=True)

    assert not shows(texts.priv.redact(person=texts.index), "zorblax")


@pytest.mark.parametrize("person", [None, range(24)])
def test_an_ordinary_word_that_most_write_as_a_name_goes_in_any_case(person):
    texts = [*notes("Kettle"), *notes("Kettle", "!"), *notes("kettle")]

    assert not shows(redact(texts, person=person), "kettle")


def test_a_department_that_many_people_visit_stays():
    assert shows(notes("Cardiology").priv.redact(person=range(len(WORDINGS))), "Cardiology")


def test_a_person_column_of_names_is_known_too():
    assert redact(["the kettle is on"], person=["Ann Kettle"])[0] == "the [NAME] is on"


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_the_index_the_name_and_missing_cells_are_kept_and_nothing_else(dtype):
    texts = pd.Series(["Ann rang", None, "", "Ann rang"], [7, 7, 2, 1], dtype, "note")
    texts.attrs["source"] = "Ann"
    before = texts.copy()

    result = texts.priv.redact()

    assert result.dropna().tolist() == ["[NAME] rang", "", "[NAME] rang"]
    assert result.isna().tolist() == [False, True, False, False]
    assert (result.index.tolist(), result.name, result.attrs) == ([7, 7, 2, 1], "note", {})
    assert result.dtype.name == texts.dtype.name
    assert find(texts)["row"].tolist() == [0, 3]
    pd.testing.assert_series_equal(texts, before)


def test_unused_categories_neither_survive_nor_count():
    every = [*notes("zorblax", ", until Monday"), "Ann Lee"]
    texts = pd.Series(pd.Categorical(every[:1], every, ordered=True))

    assert texts.priv.redact().cat.categories.tolist() == ["we gave [WORD] today, until Monday"]


def test_cells_that_are_not_text_are_read_as_they_would_be_written():
    cells = [5550104477.0, b"Ann Lee", ["Ann"], {"to": "Ann"}, pd.Timestamp("1980-05-17"), pd.NaT]

    assert redact(cells).tolist() == ["[NUMBER]", "[NAME]", "[NAME]", "to; [NAME]", "[DATE]", None]
    assert redact(pd.Series([5550104477, 2])).tolist() == ["[NUMBER]", "2"]


@pytest.mark.parametrize("texts", [[], [None], ["", "..."]])
def test_a_column_with_no_words(texts):
    options = {"known": ["Ann"], "person": range(len(texts))}

    assert redact(texts, **options).tolist() == texts
    assert find(texts).columns.tolist() == ["row", "start", "end", "kind"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (pd.DataFrame({"a": ["SECRET"]}), {}, "one column"),
        ({"SECRET": "SECRET"}, {}, "Series or a list"),
        (None, {}, "Series or a list"),
        (["SECRET"], {"person": "SECRET"}, "person must be a Series"),
        (["SECRET"], {"person": [1, 2]}, "2 values for 1 text"),
        (["SECRET"], {"person": pd.Series([1], ["SECRET"])}, "different indexes"),
        (["SECRET"], {"model": object()}, "name or a folder"),
    ],
)
def test_bad_input_is_refused_without_quoting_it(texts, options, message):
    with pytest.raises(InputError, match=message) as caught:
        redact(texts, **options)
    assert "SECRET" not in str(caught.value)


PIECES = [
    "Ann",
    "the",
    " ",
    " ",
    ". ",
    "\n",
    "12",
    "/",
    "@",
    "é",
    "\u0301",
    "王",
    "😀",
    "İ",
    "\0",
    "ß",
]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), max_size=6))
def test_redact_replaces_just_what_find_reports(texts):
    expected = list(texts)
    last = {}
    for row, start, end, kind in find(texts)[::-1].itertuples(index=False):
        assert 0 <= start < end <= last.get(row, len(texts[row]))
        expected[row] = f"{expected[row][:start]}[{kind}]{expected[row][end:]}"
        last[row] = start

    assert redact(texts).tolist() == expected
    assert redact(texts[::-1]).tolist() == expected[::-1]


@pytest.mark.parametrize("name", ["generated", "wnut17"])
def test_recall_and_kept_words_on_labelled_text(name):
    with gzip.open(shared_file(f"data/text/{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]

    recall, kept = score(rows, our_spans(rows), skip_links=True)

    assert recall >= 0.92 and kept >= 0.9

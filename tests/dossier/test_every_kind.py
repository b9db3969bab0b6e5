"""Whatever the results, the page has no Python, no value of the data, and nothing from outside."""

import json
import re

import pandas as pd
import pytest

import privnb
from privnb._dossier._accounts import WRITERS
from privnb._dossier._words import in_plain_words
from privnb._reporting._made import origin_of
from tests.dossier.results import KEY, SECRETS, every_kind, text_of
from tests.support import check_report

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

CODE = re.compile(r"[`_=\[\]{}]|\w\(|\bpriv(nb)?\.\w|\s\.\w|\b(True|False|nan|DataFrame|eps)\b")


def subclasses(kind):
    return {kind}.union(*map(subclasses, kind.__subclasses__()))


def test_the_sweep_has_every_kind_of_report_and_of_table():
    results = [each for group in every_kind() for each in group]
    ours = {each for each in subclasses(privnb.Report) if each.__module__.startswith("privnb.")}
    tried = {kind for each in results for kind in type(each).__mro__}
    assert ours - tried == {privnb.Dossier}
    methods = {origin_of(each).method for each in results if isinstance(each, pd.DataFrame)}
    assert {each for each in WRITERS if isinstance(each, str)} - methods <= {"generalize"}


def test_no_page_holds_code_a_cell_a_seed_or_a_key():
    everything = [each for group in every_kind() for each in group]
    for results in [*every_kind(), *([each] for each in everything), everything]:
        dossier = privnb.dossier(*results)
        words = re.sub(r"“[^”]*”|^[\w, ]*_.*$", "", text_of(dossier), flags=re.M)  # columns' names
        assert CODE.findall(words) == [], results
        views = dossier._repr_html_() + repr(dossier) + json.dumps(dossier.to_dict())
        assert [each for each in (*SECRETS, KEY) if str(each) in views] == [], results
        for topic in ("The data", "What was done", "What was checked", "What attacks found"):
            assert topic in words
        assert "does not say that any law or standard is met" in words
        assert not re.search(r"compli|GDPR|HIPAA", words)


def test_the_page_is_a_report_that_needs_nothing_else(tmp_path):
    check_report(privnb.dossier(*every_kind()[0]), tmp_path, SECRETS)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search(r"href|src=|url\(|@import|http", page)


@pytest.mark.parametrize(
    ("notice", "plain"),
    [
        (
            "Left out 'a. B=`c`', which others may know. Add it to `qi=`.",
            "Left out “a. B=`c`”, which others may know.",
        ),
        ("""Members' rows hold "it's" and 'class'.""", "Members' rows hold “it's” and “class”."),
        (
            "The order was not tested: pass `known=`. It matters.",
            "The order was not tested. It matters.",
        ),
        ("In 'x', 'y' stays text. Convert it with pd.to_datetime(y).", "In “x”, “y” stays text."),
        ("`household='home'` would keep households.", ""),
        ("'a' is small. Add 'b'. 'c' leaks.", "“a” is small. “c” leaks."),
        ("Rows under `keep=` name people.", "Rows under an option name people."),
        ("With k=1, nobody is protected.", "With groups of one, nobody is protected."),
        ("If zeros are hidden, it may be wrong: say so.", "If zeros are hidden, it may be wrong."),
        ("Ids were merged. If they differ, run this: x = x.map(str).", "Ids were merged."),
    ],
)
def test_a_notice_keeps_its_statement_and_loses_its_code(notice, plain):
    assert in_plain_words(notice) == plain

import json
from pathlib import Path

import pandas as pd
import pytest

# Ages 30 and 40 have three people each; age 50 is one person, seen three times.
VISITS = pd.DataFrame(
    {
        "patient": [f"Quill{n}" for n in (1, 2, 3, 4, 5, 6, 7, 7, 7)],
        "age": [30, 30, 30, 40, 40, 40, 50, 50, 50],
        "town, <b>région</b>": "Leeds",
        "illness": ["flu", "gout", "asthma"] * 3,
    }
)


@pytest.fixture
def audit(privnb_command):
    VISITS.to_csv("visits.csv", index=False)
    return lambda *options: privnb_command("audit", "visits.csv", *options)


def test_text_is_the_default_and_exposure_alone_is_not_a_failure(audit):
    done = audit()

    assert done.status == 0
    assert "singled out" in done.out
    assert "Quill" not in done.out + done.err


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--min-k", 3, "--no-person"], 0),
        (["--min-k", 4, "--no-person"], 1),
        (["--min-k", 2], 1),
        (["--min-k", 2, "--person", "patient"], 1),
    ],
)
def test_min_k_sets_the_exit_status_and_the_report_is_still_given(audit, options, status):
    done = audit("--qi", "age", "--format", "json", *options)

    assert done.status == status
    assert json.loads(done.out)["classes"] == 3


@pytest.mark.parametrize(
    ("qi", "k"),
    [
        (["age", "illness"], 1),
        (["age,illness"], 1),
        (["age", "--qi", "illness"], 1),
        (["town, <b>région</b>"], 7),
    ],
)
def test_columns_are_listed_apart_or_with_commas(audit, qi, k):
    assert json.loads(audit("--format", "json", "--qi", *qi).out)["k"] == k


def test_a_pass_says_that_names_were_not_counted(privnb_command):
    VISITS.rename(columns={"patient": "name"}).to_csv("named.csv", index=False)

    done = privnb_command("audit", "named.csv", "--qi", "age", "--min-k", 3, "-o", "audit.json")

    assert done.status == 0 and "'name' may name people" in done.err


def test_the_name_of_the_output_chooses_its_format(audit):
    options = ["--qi", "age", "town, <b>région</b>", "--sensitive", "illness"]

    assert audit(*options, "-o", "audit.json").out == audit(*options, "-o", "audit.html").out == ""

    assert json.loads(Path("audit.json").read_text())["l"] == 1  # one person has three illnesses
    page = Path("audit.html").read_text()
    assert page.startswith("<!doctype html>")
    assert "&lt;b&gt;r&#233;gion" in page and "<b>r" not in page


def test_reading_options_reach_the_reader(privnb_command):
    Path("rows.txt").write_text("a\t1\na\t1\nb\t2\nb\t2\n")

    done = privnb_command("audit", "rows.txt", "--sep", r"\t", "--header", 0, "--format", "json")

    assert json.loads(done.out)["k"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--qi", "aeg"], "Did you mean 'age'?"),
        (["--min-k", 0], "--min-k must be"),
        (["-o", "visits.csv"], "names the data file"),
        (["-o", "other.csv"], "'.json'"),
        (["-o", "absent/audit.json"], "Cannot write"),
        (["--sheet", "one"], "no use for 'sheet'"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(audit, options, message):
    before = Path("visits.csv").read_bytes()

    done = audit(*options)

    assert (done.status, done.out) == (2, "")
    assert message in done.err and len(done.err.splitlines()) == 1
    assert Path("visits.csv").read_bytes() == before


def test_a_misspelt_option_cannot_pass_for_a_check(audit):
    with pytest.raises(SystemExit, match="2"):
        audit("--mink", 5)

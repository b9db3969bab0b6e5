import base64
import io
import json
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbformat import v4

import privnb
from tests.support import ROOT

SECRET = "Björn O'Quill"


def patients(rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [SECRET, *(f"Person{n} Family{n}" for n in range(1, rows))],
            "born": pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.permutation(rows) * 31, "D"),
            "age": rng.integers(20, 60, rows),
            "sex": rng.choice(["female", "male"], rows),
            "job": rng.choice(["cook", "nurse", "bus driver"], rows),
            "illness": rng.choice(["asthma", "flu"], rows),
            "dose": rng.random(rows) * 100,
        }
    )


TABLE = patients()
COMMON = TABLE[["age", "sex", "job", "illness"]]  # no value here is rare on its own


def shown(**bundle):
    data = {kind.replace("_", "/", 1).replace("_", "+"): each for kind, each in bundle.items()}
    return v4.new_output("display_data", data)


def printed(text):
    return v4.new_output("stream", text=str(text))


def svg_of(label):
    figure, picture = Figure(), io.StringIO()
    figure.text(0, 0, label)
    figure.savefig(picture, format="svg")
    return picture.getvalue()


def embedded(svg):
    return f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'


def write(*outputs, source="df", path="n.ipynb", **metadata):
    cell = v4.new_code_cell(source, outputs=list(outputs), execution_count=1 if outputs else None)
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell("# Café"), cell], metadata=metadata)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return Path(path)


@pytest.fixture
def check(privnb_command):
    def against(table=TABLE):
        table.to_csv("data.csv", index=False)
        return privnb_command("scrub", "n.ipynb", "--check", "--against", "data.csv")

    return against


def test_scrub_removes_outputs_counts_and_widget_state_and_nothing_else(privnb_command):
    error = v4.new_output("error", ename="ValueError", evalue=SECRET, traceback=[SECRET])
    path = write(printed(SECRET), error, widgets={"state": SECRET}, title="Mine")
    expected = nbformat.read(path, 4)
    expected.cells[1].update(outputs=[], execution_count=None)
    del expected.metadata["widgets"]

    done = privnb_command("scrub", path)

    assert done.status == 0
    assert "the outputs of 1 cell, 1 execution count, widget state" in done.out
    assert path.read_text(encoding="utf-8") == nbformat.writes(expected) + "\n"


def test_a_clean_notebook_is_not_rewritten(privnb_command):
    path = write()
    path.write_text(json.dumps(json.loads(path.read_bytes())))
    before = path.read_bytes()

    assert privnb_command("scrub", path).status == 0
    assert path.read_bytes() == before


def test_check_changes_nothing_and_fails_until_the_notebook_is_scrubbed(privnb_command):
    path = write(printed("anything"))
    before = path.read_bytes()

    assert privnb_command("scrub", "--check", path).status == 1
    assert path.read_bytes() == before
    privnb_command("scrub", path)
    assert privnb_command("scrub", "--check", path).status == 0


LEAKS = {
    "print": lambda: printed(f"Hello {SECRET}!"),
    "capitals": lambda: printed(SECRET.upper()),
    "repr": lambda: printed(repr(f"name:\n{SECRET}")),
    "escaped JSON": lambda: printed(json.dumps([SECRET])),
    "traceback": lambda: v4.new_output(
        "error", ename="E", evalue="", traceback=[f"\x1b[31mcannot convert \x1b[0m{SECRET}"]
    ),
    "HTML entities": lambda: shown(text_html="<b>Bj&ouml;rn O&#x27;Quill</b>"),
    "tooltip": lambda: shown(text_html=f'<p title="{SECRET}">hover</p>'),
    "script": lambda: shown(text_html=f"<script>plot({json.dumps([SECRET])})</script>"),
    "chart data": lambda: shown(application_json={"data": [{"text": [SECRET]}]}),
    "SVG": lambda: shown(image_svg_xml=svg_of(SECRET)),
    "embedded SVG": lambda: shown(text_html=embedded(svg_of(SECRET))),
    "a date": lambda: printed(TABLE["born"].max()),
    "rounded decimals": lambda: printed(TABLE["dose"].head(3)),
    "a whole decimal": lambda: printed(TABLE["dose"][7]),
    "an exponent": lambda: printed(f"{TABLE['dose'][7]:.12e}"),
    "rows as text": lambda: printed(COMMON.head(1)),
    "rows as HTML": lambda: shown(text_html=COMMON.head(1).to_html()),
    "rows as CSV": lambda: printed(COMMON.head(1).to_csv()),
    "rows as JSON": lambda: shown(application_json={"rows": COMMON.head(1).to_dict("records")}),
    "a row on its side": lambda: printed(COMMON.iloc[3]),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_values_in_an_output_are_found_and_not_repeated(check, leak):
    before = write(LEAKS[leak]()).read_bytes()

    done = check()

    assert done.status == 1
    assert "n.ipynb: cell 2 (output) holds values of '" in done.out
    assert "Quill" not in done.out + done.err
    assert Path("n.ipynb").read_bytes() == before


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("cell 2 (source)", {"source": f'df[df.name == "{SECRET}"]'}),
        ("the widget state", {"widgets": {"state": {"a1": {"value": f"<td>{SECRET}</td>"}}}}),
        ("the widget state", {"widgets": {"state": {"a1": {"outputs": [printed(SECRET)]}}}}),
        ("the notebook's metadata", {"papermill": {"parameters": {"who": SECRET}}}),
    ],
)
def test_values_outside_the_outputs_are_found(check, place, content):
    write(**content)

    assert check().out == f"n.ipynb: {place} holds values of 'name' from data.csv.\n"


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(np.random.default_rng(0).integers(0, 90, (200, 4)), columns=[*"abcd"]),
        pd.DataFrame({"email": ["ann@example.org"] * 20 + ["bo@example.org"] * 20}),
        pd.DataFrame(
            {"note": [f"Visit {n} was for " + "a very long story " * 9 for n in range(9)]}
        ),
        pd.DataFrame({"姓名": ["王芳", "李伟"]}),
        pd.DataFrame({"seen": pd.date_range("2025-01-14 09:30", periods=9)}),
    ],
    ids=["small numbers", "a frequent visitor", "text cut short", "Chinese", "times"],
)
def test_the_head_of_any_table_is_found(check, table):
    write(shown(text_html=table.head(2)._repr_html_()))

    assert check(table).status == 1


def test_nested_and_missing_cells_are_searched(privnb_command):
    pd.DataFrame({"friends": [[SECRET], None], "none": None}).to_parquet("data.parquet")
    write(printed([SECRET]))

    assert privnb_command("scrub", "n.ipynb", "--check", "--against", "data.parquet").status == 1


def test_aggregates_and_reports_pass(check):
    report = TABLE.priv.audit()
    write(
        shown(text_html=report._repr_html_(), text_plain=repr(report)),
        printed(TABLE.groupby(["sex", "job"])["age"].mean()),
        printed(TABLE["illness"].value_counts()),
        printed(TABLE.dtypes),
        source="df[(df.sex == 'female') & (df.age > 30)].priv.kanon(5)",
    )

    done = check()

    assert (done.status, done.out) == (0, "n.ipynb: found no values from data.csv.\n")


def test_a_statistic_for_each_column_is_not_taken_for_a_row(check):
    survey = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (200, 20))).add_prefix("q")
    write(printed(survey.isna().sum()), printed(survey.median()), printed(survey.max()))
    assert check(survey).status == 0

    write(printed(survey.iloc[9]))
    assert check(survey).status == 1


def test_pictures_are_said_to_be_unsearched(check):
    write(shown(image_png="iVBORw0KGgo="))

    assert "pictures cannot be searched. Look at cell 2." in check().out


def test_a_scrub_against_data_fails_on_what_it_cannot_remove(privnb_command):
    TABLE.to_csv("data.csv", index=False)
    path = write(printed(TABLE.head()), source=f"# ask {SECRET}")

    done = privnb_command("scrub", path, "--against", "data.csv")

    assert done.status == 1
    assert "(source)" in done.out and "(output)" not in done.out
    assert "Family1" not in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "typed"),
    [
        ("df.priv.pseudonymize(['name'], key='hunter2')", True),
        ('df.priv.pseudonymize("name", b"hunter2")', True),
        ("API_TOKEN = 'hunter2'", True),
        ("df.priv.pseudonymize('name', key=os.environ['KEY'])", False),
    ],
)
def test_typed_keys_are_pointed_out(privnb_command, source, typed):
    done = privnb_command("scrub", write(source=source))

    assert ("cell 2 seems to have a key" in done.out) == typed
    assert "hunter2" not in done.out


def test_a_checkpoint_is_scrubbed_with_its_notebook(privnb_command):
    checkpoint = write(
        printed(SECRET), source="older", path=".ipynb_checkpoints/n-checkpoint.ipynb"
    )

    assert f"{checkpoint} has outputs" in privnb_command("scrub", "--check", write()).out
    assert privnb_command("scrub", "n.ipynb").status == 0

    assert "Quill" not in checkpoint.read_text(encoding="utf-8")
    assert "older" in checkpoint.read_text(encoding="utf-8")


def test_a_notebook_that_is_saved_again_during_the_scrub_is_an_error(privnb_command, monkeypatch):
    path = write(printed(SECRET))
    monkeypatch.setattr("privnb.lab._notebooks.save", lambda *_: write(printed(SECRET)))

    done = privnb_command("scrub", path)

    assert done.status == 2 and "removed" not in done.out


@pytest.mark.parametrize("kind", ["markdown", "raw"])
@pytest.mark.parametrize(
    "left",
    [{"metadata": {"execution": {"shell.execute_reply": "2025"}}}, {"execution_count": None}],
)
def test_prose_is_valid_after_a_scrub(privnb_command, kind, left):
    path = write()
    notebook = json.loads(path.read_bytes())
    notebook["cells"][0].update(left, cell_type=kind)
    path.write_text(json.dumps(notebook))

    privnb_command("scrub", path)

    nbformat.validate(json.loads(path.read_bytes()))
    assert privnb_command("scrub", "--check", path).status == 0


def test_a_picture_pasted_into_prose_is_pointed_out(privnb_command):
    path = write(source="![](data:image/png;base64,iVBORw0KGgo=)")

    assert "cell 2 has a pasted picture" in privnb_command("scrub", path).out


def test_scrubbing_a_folder_cleans_checkpoints_and_no_other_hidden_folder(privnb_command):
    checkpoint = write(printed(SECRET), path=".ipynb_checkpoints/n-checkpoint.ipynb")
    installed = write(printed("kept"), path=".venv/example.ipynb")

    assert privnb_command("scrub", ".").status == 0
    assert "Quill" not in checkpoint.read_text(encoding="utf-8")
    assert "kept" in installed.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\x01",
        b"name,age\nQuill,3",
        b"[]",
        b'{"nbformat": 3, "worksheets": [{"cells": [{"outputs": ["Quill"]}]}]}',
        b'{"nbformat": 4, "cells": [{"outputs": "Quill"}]}',
    ],
)
def test_a_damaged_notebook_is_an_error_and_the_rest_are_still_scrubbed(privnb_command, content):
    Path("bad.ipynb").write_bytes(content)
    good = write(printed(SECRET))

    done = privnb_command("scrub", "bad.ipynb", "absent.ipynb", good)

    assert done.status == 2
    assert "'bad.ipynb' is not a notebook" in done.err and "'absent.ipynb'" in done.err
    assert Path("bad.ipynb").read_bytes() == content
    assert "Quill" not in done.err + good.read_text(encoding="utf-8")


def test_missing_data_is_an_error_not_a_pass(privnb_command):
    assert privnb_command("scrub", write(), "--check", "--against", "absent.csv").status == 2


def test_the_pre_commit_hooks_run(privnb_command):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines()
    scrub, check = (line.split()[2:] for line in hooks if line.startswith("  entry: privnb "))
    path = write(printed(privnb.__version__))

    assert [privnb_command(*hook, path).status for hook in (check, scrub, check)] == [1, 0, 0]

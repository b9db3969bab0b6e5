"""Rows are found in whatever shape a notebook holds them, and summaries are not taken for rows."""

import base64
import gzip
import io
import json
import pickle
import zipfile
import zlib
from pathlib import Path
from urllib.parse import quote

import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.lib.pretty import pretty
from nbformat import v4

from privnb.lab._scrub._readable import places
from privnb.lab._scrub._search import LeakFinder


def tables(rows=600):
    """In none of these is a value rare, so only a whole row can give one away."""
    rng = np.random.default_rng(0)
    clinic = pd.DataFrame(
        {
            "age": rng.integers(20, 60, rows),
            "sex": rng.choice(["female", "male"], rows),
            "job title": rng.choice(["cook", "nurse", "bus driver"], rows),
            "town": rng.choice(["Malmö", "Lund", "St. John's"], rows),
            "illness": rng.choice(["asthma", "flu", "gout"], rows),
        }
    )
    patchy = pd.DataFrame(
        {
            "visits": np.where(np.arange(rows) % 2, np.nan, rng.integers(0, 9, rows)),
            "smokes": rng.random(rows) < 0.5,
            "height": rng.integers(300, 320, rows) / 2,
            "ward": rng.choice([*"BCD"], rows),
        }
    )
    survey = pd.DataFrame(rng.integers(0, 5, (rows, 20))).add_prefix("answer_to_question_")
    return {"clinic": clinic, "patchy": patchy, "survey": survey}


TABLES = tables()
FINDERS = {name: LeakFinder(table, []) for name, table in TABLES.items()}


def printed(text):
    return v4.new_output("stream", text=str(text))


def shown(kind, content, **more):
    return v4.new_output("display_data", {kind: content}, **more)


def code(content):
    return base64.b64encode(content).decode()


def link(content, kind="application/octet-stream"):
    return shown("text/html", f'<a download href="data:{kind};base64,{code(content)}">Get</a>')


def csv(rows):
    return rows.to_csv(index=False).encode()


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows", content)
    return file.getvalue()


def renamed(rows):
    return rows.set_axis([f"v{n}x" for n in range(rows.shape[1])], axis=1)


def notebook_with(*outputs, **metadata):
    return v4.new_notebook(cells=[v4.new_code_cell(outputs=list(outputs))], metadata=metadata)


def places_with_rows(notebook, table):
    saved = json.loads(nbformat.writes(notebook))
    return [place.name for place in places(saved) if FINDERS[table].columns_in(place.text)]


SHAPES = {
    "text": lambda rows: printed(rows.to_string(line_width=80)),
    "transposed": lambda rows: printed(rows.T),
    "transposed HTML": lambda rows: shown("text/html", rows.T._repr_html_()),
    "transposed CSV": lambda rows: printed(repr(rows.T.to_csv())),
    "transposed and renamed": lambda rows: printed(renamed(rows).T),
    "transposed array": lambda rows: printed(repr(rows.to_numpy().T)),
    **{
        f"{orient} by {show.__name__}": lambda rows, orient=orient, show=show: printed(
            show(rows.to_dict(orient))
        )
        for orient in ("dict", "list", "records", "index", "split", "series")
        for show in (repr, pretty)
    },
    **{
        f"JSON {orient}": lambda rows, orient=orient: printed(rows.to_json(orient=orient, indent=2))
        for orient in ("columns", "records", "values")
    },
    "JSON output": lambda rows: shown("application/json", json.loads(rows.to_json())),
    "renamed lists": lambda rows: printed(pretty(renamed(rows).to_dict("list"), max_width=20)),
    "renamed records": lambda rows: printed(pretty(renamed(rows).to_dict("records"))),
    "tuples": lambda rows: printed(pretty(list(rows.itertuples()), max_width=20)),
    "stacked": lambda rows: printed(rows.stack(future_stack=True).to_string()),
    "melted": lambda rows: printed(rows.melt().to_string()),
    "column by column": lambda rows: printed("\n".join(str(rows[name]) for name in rows)),
    "row by row": lambda rows: printed("\n".join(str(row) for _, row in rows.iterrows())),
    "XML": lambda rows: printed(
        rows.add_prefix("_").rename(columns=xml_name).to_xml(parser="etree")
    ),
    "blocks in cells": lambda rows: shown(
        "text/html", rows.map("<div>{}</div>".format).to_html(escape=False)
    ),
    "output metadata": lambda rows: shown(
        "text/plain", "a grid", metadata={"grid": json.loads(rows.to_json(orient="records"))}
    ),
    "link": lambda rows: link(csv(rows)),
    "link typed file/csv": lambda rows: link(csv(rows), "file/csv"),
    "link without a type": lambda rows: link(csv(rows), ""),
    "link typed as a picture": lambda rows: link(csv(rows), "image/png"),
    "link in UTF-16": lambda rows: link(rows.to_csv().encode("utf-16")),
    "link in cp1252": lambda rows: link(rows.to_csv().encode("cp1252")),
    "link to gzip": lambda rows: link(gzip.compress(csv(rows))),
    "link to zlib": lambda rows: link(zlib.compress(csv(rows))),
    "link to Excel": lambda rows: link(written(rows.to_excel)),
    "link to zipped Parquet": lambda rows: link(zipped(rows.to_parquet())),
    "link to Feather": lambda rows: link(written(rows.to_feather)),
    "quoted link": lambda rows: shown("text/html", f'<a href="data:,{quote(csv(rows))}">Get</a>'),
    "Markdown link": lambda rows: shown(
        "text/markdown", f"[Get](data:a/b;base64,{code(csv(rows))})"
    ),
    "frame": lambda rows: shown("text/html", f'<embed src="data:a/b;base64,{code(csv(rows))}">'),
    "script": lambda rows: shown("application/javascript", f'save(atob("{code(csv(rows))}"))'),
    "wrapped base64": lambda rows: printed(base64.encodebytes(csv(rows)).decode()),
    "bytes": lambda rows: printed(csv(rows)),
}


def xml_name(name):
    return name.replace(" ", "_")


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_are_found_in_any_shape(shape):
    missed = [
        (name, len(rows))
        for name, table in TABLES.items()
        for rows in (table.iloc[[1]], table.head(), table.sample(12, random_state=0))
        if not places_with_rows(notebook_with(SHAPES[shape](rows)), name)
    ]

    assert missed == []


def widget_holding(*contents, encoding="base64"):
    encode = bytes.hex if encoding == "hex" else code
    buffers = [{"encoding": encoding, "path": ["value"], "data": encode(each)} for each in contents]
    state = {"state": {"a1": {"model_name": "Grid", "state": {}, "buffers": buffers}}}
    return notebook_with(widgets={"application/vnd.jupyter.widget-state+json": state})


@pytest.mark.parametrize("encoding", ["base64", "hex"])
def test_a_file_in_a_widget_is_searched(encoding):
    notebook = widget_holding(csv(TABLES["clinic"].head()), encoding=encoding)

    assert places_with_rows(notebook, "clinic") == ["the widget state"]


@pytest.mark.parametrize("dtype", ["<i4", "<i8", "<f4", "<f8"])
def test_columns_that_a_widget_holds_as_arrays_are_searched(dtype):
    columns = TABLES["survey"].head(9).to_numpy(dtype).T
    notebook = widget_holding(*(column.tobytes() for column in columns))

    assert places_with_rows(notebook, "survey") == ["the widget state"]


def test_columns_that_a_chart_holds_as_arrays_are_searched():
    chart = {
        "dimensions": [
            {"label": name, "values": {"dtype": "i1", "bdata": code(column.to_numpy("i1").data)}}
            for name, column in TABLES["survey"].head(9).items()
        ]
    }
    script = f"<script>plot({json.dumps(chart)})</script>"

    for output in (shown("application/vnd.plotly.v1+json", chart), shown("text/html", script)):
        assert places_with_rows(notebook_with(output), "survey") == ["cell 1 (output)"]


def test_an_attached_file_is_searched():
    attachments = {"rows.csv": {"text/csv": code(csv(TABLES["clinic"].head()))}}
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell(attachments=attachments)])

    assert places_with_rows(notebook, "clinic") == ["cell 1 (attachment)"]


@pytest.mark.parametrize(
    ("notebook", "status"),
    [
        (notebook_with(link(pickle.dumps(TABLES["clinic"]))), 1),
        (notebook_with(link(zipped(b"rows")[:-30])), 1),
        (widget_holding(np.random.default_rng(0).bytes(101)), 1),
        (widget_holding(b"\x89PNG\r\n\x1a\n\0\0\0"), 0),
        (notebook_with(link(b"\0\1\0\0\xff", "font/ttf")), 0),
        (notebook_with(printed("_" * 301 + " " + "/" * 301)), 0),
    ],
    ids=["a pickle", "a damaged archive", "unknown bytes", "a picture", "a font", "ruled lines"],
)
def test_a_file_that_cannot_be_searched_does_not_pass(privnb_command, notebook, status):
    nbformat.write(notebook, "n.ipynb")
    Path("data.csv").write_bytes(csv(TABLES["clinic"]))

    done = privnb_command("scrub", "n.ipynb", "--check", "--against", "data.csv")

    assert done.status == status
    assert ("holds a file that cannot be searched" in done.out) == bool(status)


SUMMARIES = {
    "types": lambda table: table.dtypes,
    "gaps": lambda table: table.isna().sum(),
    "distinct values": lambda table: pretty(table.nunique().to_dict()),
    "means": lambda table: pretty(table.mean(numeric_only=True).to_dict()),
    "description": lambda table: table.describe().T,
    "counts": lambda table: "\n".join(str(table[name].value_counts()) for name in table),
    "counts as dicts": lambda table: pretty({n: table[n].value_counts().to_dict() for n in table}),
    "levels": lambda table: pretty({n: sorted(table[n].dropna().unique().tolist()) for n in table}),
    "correlations": lambda table: table.corr(numeric_only=True).round(2),
    "crosstab": lambda table: pd.crosstab(table.iloc[:, 1], table.iloc[:, 3]),
    "audit": lambda table: repr(table.priv.audit(list(table.columns[:4]))),
}


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_summary_is_not_taken_for_rows(summary):
    accused = [
        name
        for name, table in TABLES.items()
        if places_with_rows(notebook_with(printed(SUMMARIES[summary](table))), name)
    ]

    assert accused == []

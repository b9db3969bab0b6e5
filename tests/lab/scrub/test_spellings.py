"""Rows are found as the file spells them, and as pandas does."""

import io
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import privnb
from tests.lab.scrub.test_search import link, notebook_with, printed, shown

ROWS = 300


def people(**more):
    """No value is rare, so a row is found only if each of its values is."""
    rng = np.random.default_rng(0)
    choices = {"sex": ["F", "M"], "ward": [*"BCD"], **more}
    return pd.DataFrame({name: rng.choice(values, ROWS) for name, values in choices.items()})


@pytest.fixture
def missed(privnb_command):
    def names(data, outputs):
        for name, output in outputs.items():
            nbformat.write(notebook_with(output), f"{name}.ipynb")
        said = privnb_command("scrub", ".", "--check", "--against", data).out
        return [name for name in outputs if f"{name}.ipynb: cell 1 (output) holds" not in said]

    return names


def views(**tables):
    return {
        f"{name} {view}": output
        for name, table in tables.items()
        for view, output in {
            "text": printed(table.head(3)),
            "HTML": shown("text/html", table.head(3)._repr_html_()),
            "transposed": printed(table.head(3).T),
            "records": printed(
                pd.io.json.ujson_dumps(table.head(3), orient="records", iso_dates=False)
            ),
        }.items()
    }


@pytest.mark.parametrize(
    ("values", "sep", "options"),
    [
        (["03/14/1975", "11/02/1961"], ",", {"parse_dates": ["it"]}),
        (["14/03/1975", "02/11/1961"], ",", {}),
        (["14.03.1975", "02.10.1961"], ";", {}),
        (["04/03/1975", "02/11/1961"], ",", {"parse_dates": ["it"], "dayfirst": True}),
        (["1975-03-14 09:30", "1961-11-02 17:05"], ",", {"parse_dates": ["it"]}),
        (["02139", "00501"], ",", {"dtype": str}),
        (["22,4", "31,75"], ";", {"decimal": ","}),
        (["1.234,5", "12.000,25"], ";", {"decimal": ",", "thousands": "."}),
        (["1,234.50", "1,200,000.00"], ",", {"thousands": ","}),
        (["1,234", "56,000"], ",", {"thousands": ","}),
        (["1 234,5", "12 000,25"], ";", {"decimal": ",", "thousands": " "}),
        (["N/A", "x"], ",", {"keep_default_na": False}),
    ],
    ids=lambda each: each[0] if isinstance(each, list) else "",
)
@pytest.mark.filterwarnings("ignore::privnb.errors.PrivnbWarning")
def test_rows_of_a_text_file_are_found_however_it_was_read(missed, values, sep, options):
    people(it=values).to_csv("data.csv", index=False, sep=sep)
    content = Path("data.csv").read_bytes()
    outputs = views(
        plain=pd.read_csv(io.BytesIO(content), sep=sep),
        careful=pd.read_csv(io.BytesIO(content), sep=sep, **options),
        ours=privnb.read("data.csv"),
    )

    assert missed("data.csv", {**outputs, "link": link(content, "text/csv")}) == []


def test_a_birth_date_is_found_alone_as_the_file_spells_it(missed):
    born = pd.date_range("1975-03-14", periods=ROWS, freq="9D").strftime("%d.%m.%Y")
    people().assign(born=born).to_csv("data.csv", index=False)
    outputs = {"theirs": printed("born 14.03.1975"), "nobody's": printed("born 15.03.1975")}

    assert missed("data.csv", outputs) == ["nobody's"]


def test_rows_of_a_workbook_are_found_as_pandas_reads_them(missed):
    people(zip=["02139", "02140"], day=["14/03/1975", "15/03/1975"]).to_excel(
        "data.xlsx", index=False
    )

    assert missed("data.xlsx", views(plain=pd.read_excel("data.xlsx", engine="calamine"))) == []


@pytest.mark.filterwarnings("ignore::privnb.errors.PrivnbWarning")
def test_rows_of_an_spss_file_are_found_as_codes_and_as_labels(missed):
    table = people(vote=[1.0, 2.0], age=np.arange(20.0, 40))
    table.loc[:20, "vote"] = 9
    table.loc[:20, "age"] = np.resize([98, 99], 21)
    pyreadstat.write_sav(
        table,
        "data.sav",
        variable_value_labels={
            "vote": {1: "Left", 2: "Right", 9: "Refused"},
            "age": {98: "Unsure", 99: "Refused"},
        },
        missing_ranges={"vote": [9], "age": [98, 99]},
    )
    tables = {
        f"{labels} {codes} {start}": pyreadstat.read_sav(
            "data.sav", apply_value_formats=labels, user_missing=codes
        )[0][start:]
        for labels in (False, True)
        for codes in (False, True)
        for start in (0, 50)
    }

    assert missed("data.sav", views(**tables, ours=privnb.read("data.sav"))) == []


def test_rows_of_a_stata_file_are_found_as_codes_and_as_labels(missed):
    table = people(vote=["Left", "Right"], bmi=np.float32([22.4, 31.7]))
    table.astype({"vote": "category"}).to_stata("data.dta", write_index=False)
    codes = pd.read_stata("data.dta", convert_categoricals=False)

    assert missed("data.dta", views(labels=pd.read_stata("data.dta"), codes=codes)) == []

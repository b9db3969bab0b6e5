"""One table, however it is printed, gives the intervals of its plain long form."""

import functools
import io
import itertools
import warnings

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table import crosstab_attack
from tests.table.crosstab_attack.tables import bounds_of

LEVELS = {
    "region": ["East", "North", "West"],
    "year": [2021, 2022],
    "age": ["0-17", "18-64", "65+"],
    "sex": ["F", "M"],
}
SIDES = [
    (["age"], ["year"]),
    (["region", "year"], ["sex"]),
    (["region"], ["sex", "year"]),
    (["year", "region"], ["age", "sex"]),
]


@functools.cache
def people(*names):
    cells = pd.DataFrame(itertools.product(*map(LEVELS.get, names)), columns=names)
    counts = np.random.default_rng(1).choice([0, 1, 2, 4, 7, 12, 30], len(cells))
    counts[:4] = 2, 0, 3, 1100
    return cells.loc[cells.index.repeat(counts)].reset_index(drop=True)


def published(down, across, mark="*"):
    rows = people(*down, *across)
    wide = pd.crosstab([rows[c] for c in down], [rows[c] for c in across], margins=True)
    return wide.astype(object).mask((wide > 0) & (wide < 10), mark)


def in_long_form(wide, by):
    def labels(key):
        key = key if isinstance(key, tuple) else (key,)
        return ["Total"] * len(key) if key[0] == "All" else list(key)

    keys = [labels(row) + labels(column) for row in wide.index for column in wide.columns]
    counts = pd.to_numeric(wide.to_numpy().ravel(), errors="coerce")
    return pd.DataFrame(keys, columns=by).assign(count=counts)


def saved(wide, path, title="", note="", **options):
    path.write_text(title + wide.to_csv(**options) + note, encoding="utf-8")
    return path


def as_workbook(wide, path):
    wide.to_excel(path.with_suffix(".xlsx"), startrow=2, startcol=1, engine="xlsxwriter")
    return path.with_suffix(".xlsx")


def with_separators(wide, mark):
    return wide.map(lambda n: f"{n:,}".replace(",", mark) if isinstance(n, int) else n)


def read_quietly(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", privnb.PrivnbWarning)
        return privnb.read(path, header=1)


FORMS = {
    "frame": lambda wide, path: wide,
    "reset": lambda wide, path: wide.reset_index(),
    "csv": saved,
    "workbook": as_workbook,
    "read_csv": lambda wide, path: pd.read_csv(saved(wide, path)),
    "no header": lambda wide, path: pd.read_csv(saved(wide, path), header=None),
    "privnb.read": lambda wide, path: read_quietly(saved(wide, path)),
    "title": lambda wide, path: saved(
        wide, path, "Table 3. Cases, by area\n\n", "\n* Not shown\nSource: a registry, 2024\n"
    ),
    "commas": lambda wide, path: saved(with_separators(wide, ","), path),
    "dots": lambda wide, path: saved(with_separators(wide, "."), path, sep=";"),
    "spaces": lambda wide, path: with_separators(wide, "\u202f"),
    "spelling": lambda wide, path: wide.rename({"All": "TOTAL "}, columns=None).rename(
        columns={"All": "Grand total"}
    ),
    "blank": lambda wide, path: saved(wide.mask(wide == "*"), path),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("down", "across"), SIDES)
def test_every_form_of_a_wide_table_is_read_alike(down, across, form, tmp_path):
    wide, by = published(down, across), down + across
    expected = crosstab_attack(in_long_form(wide, by), by)
    table = FORMS[form](wide, tmp_path / "table.csv")

    named, guessed = crosstab_attack(table, by), crosstab_attack(table)

    assert named.hidden == (wide == "*").to_numpy().sum()
    assert bounds_of(named) == bounds_of(guessed) == bounds_of(expected)
    assert named.intervals[by].astype(str).equals(expected.intervals[by].astype(str))
    assert named.exact


@pytest.mark.parametrize("mark", ["..", "[c]", "x", "c", "-", "\u2013", "Suppressed", "too few"])
def test_any_mark_hides_a_cell(mark):
    plain = crosstab_attack(published(*SIDES[1]))
    assert bounds_of(crosstab_attack(published(*SIDES[1], mark))) == bounds_of(plain)


PAGES = {
    "a spreadsheet's pivot table": """
        Region,Sex,Cases
        North,F,*
        ,M,20
        North Total,,23
        South,F,10
        ,M,11
        South Total,,21
        Grand Total,,44""",
    "a group's row is its total": """
        Region,Sex,Cases
        North,,23
        North,F,*
        North,M,20
        South,,21
        South,F,10
        South,M,11""",
    "headings between rows": """
        Age,Cases
        North,
        young,*
        old,20
        Total,23
        South,
        young,10
        old,11
        Total,21""",
    "a total under another name": """
        Area,F,M,Persons
        England,*,31,44
        North,*,20,23
        South,10,11,21""",
    "a heading over the columns": """
        Area,Sex,,Total
        ,F,M,
        North,*,20,23
        South,10,11,21""",
    "codes beside names": """
        Code,Area,Cases,Notes
        E01,North,*,revised
        E02,South,20,
        ,Total,23,""",
    "no header": """
        North,*
        South,20
        Total,23""",
    "counts first": """
        n,area
        *,North
        20,South
        23,All""",
    "districts within regions": """
        region,district,count
        N,a,*
        N,b,20
        N,Total,23
        S,c,9
        S,Total,9
        Total,Total,32""",
    "a footnote under blanks": """
        area,count
        Total,23
        South,20
        North,
        Small counts are suppressed.,""",
    "a key to the marks": """
        area,count
        North,[c]
        South,20
        Total,23
        [c],not shown for privacy""",
    "a header on each page": """
        Area,F,M,Total
        North,*,20,*
        South,10,11,21
        Area,F,M,Total
        West,10,11,21
        Total,23,42,65""",
    "labels last": """
        Total,M,F,Area,Remarks
        23,20,*,North,checked
        21,11,10,South,checked
        44,31,13,Total,checked""",
    "a heading over the total": """
        Details,,,Values
        Area,F,M,Total
        North,*,20,23
        South,10,11,21""",
    "sums under counts": """
        "People by area, sex",,,
        area,F,M,Total
        North,*,20,23
        Total,3,20,23

        "Sum of cost by area, sex",,,
        area,F,M,Total
        North,7.5,2,9.5
        Total,7.5,2,9.5""",
    "regions above their districts": """
        Area,F,M,Total
        England,53,103,156
        North,*,43,46
        Leeds,*,20,23
        York,0,23,23
        South,50,60,110
        Bath,25,30,55
        Hove,25,30,55""",
    "subtotals below their parts": """
        Area,F,M,Total
        Leeds,*,20,23
        York,37,23,60
        North total,40,43,83
        Bath,25,30,55
        South total,25,30,55
        Total,65,73,138""",
    "one breakdown after another": """
        Group,Cases,Controls,Total
        Sex,,,
        Male,20,30,50
        Female,20,30,50
        Age,,,
        young,*,20,23
        old,37,40,77
        Total,40,60,100""",
    "breakdowns side by side": """
        School,F,M,White,Black,Total
        A,20,20,*,37,40
        B,25,25,20,30,50""",
    "totals marked in a column of notes": """
        Notes,County,County Code,Sex,Deaths
        ,Adams,8001,F,*
        ,Adams,8001,M,20
        Total,Adams,8001,,23
        ,Baca,8009,F,10
        ,Baca,8009,M,11
        Total,Baca,8009,,21
        Total,,,,44""",
    "a column of flags": """
        GEO,Sex,VALUE,STATUS
        Yukon,Both sexes,23,
        Yukon,Males,,x
        Yukon,Females,20,
        Quebec,Both sexes,50,
        Quebec,Males,30,
        Quebec,Females,20,""",
    "spacer rows": """
        Area,Sex,Cases
        North,F,*
        ,M,20
        ,Total,23
        ,,
        South,F,10
        ,M,11
        ,Total,21
        ,,
        ,Total,44""",
}


@pytest.mark.parametrize("page", PAGES)
def test_tables_as_people_lay_them_out(page, tmp_path):
    text = "\n".join(line.strip() for line in PAGES[page].strip().splitlines())
    (tmp_path / "page.csv").write_text(text)

    for table in (tmp_path / "page.csv", pd.read_csv(io.StringIO(text), header=None)):
        attack = crosstab_attack(table)
        assert [3, 3] in bounds_of(attack)
        assert attack.recovered == attack.hidden == max(text.count("*"), 1)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_saved_crosstabs_read_back(suffix, tmp_path):
    rows = people("region", "sex", "age").query("age != '18-64'")
    rows = rows.assign(cost=np.arange(len(rows)) % 7 + 1.5)
    by = [["region", "age"], ["region", "sex"]]
    release = rows.priv.crosstab(by, values="cost", threshold=10, person=False)
    release.save(tmp_path / f"table.{suffix}")

    direct, read = crosstab_attack(release), crosstab_attack(tmp_path / f"table.{suffix}")

    assert direct.hidden == release.data["count"].isna().sum() > 0
    both = direct.intervals.merge(read.intervals, on=list(direct.by), suffixes=("", "_read"))
    assert len(both) == direct.hidden == read.hidden
    for end in ("low", "high", "sum_low", "sum_high"):
        assert both[end].tolist() == pytest.approx(both[f"{end}_read"].tolist())
    assert (read.recovered, read.threshold, read.exact) == (0, 10, True)

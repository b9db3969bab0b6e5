"""The scan finds an identifier in any one cell, and lets amounts, codes and labels through."""

import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from privnb import InputError
from privnb._data._scan import identifiers_in, refuse_identifiers

RNG = np.random.default_rng(0)
N = 2_000
EMAILS, PHONES = "e-mail addresses", "phone numbers"
NATIONAL, CARDS = "national numbers", "card or account numbers"
PLANTED = {
    EMAILS: ["ann.lee+x@mail.example.org", "zoë@bücher.example", "ann\uff20example.org"],
    PHONES: [
        *["(555) 010-4477", "555-010-4477", "555.010.4477", "1-555-010-4477x12", "555 010 4477"],
        *["+44 7700 900123", "+447700900123", "07700 900123", "020 7946 0958", "07700900123"],
        *["+1 (555) 010-4477", "06 39 98 12 34", "13800138123", "138-0013-8123", "tel: 5550104477"],
        *["555\u2011010\u20114477", "电话13800138123", "call her on 555-0104"],
    ],
    NATIONAL: [
        *["900-12-3456", "900 12 3456", "SSN 900123456", "11010519491231002X", "QQ 12 34 56 C"],
        *["QQ123456C", "111.444.777-35", "12345678Z", "NHS no. 9434765919", "RSSMRA85T10A562S"],
    ],
    CARDS: [
        *["4111 1111 1111 1111", "4111-1111-1111-1111", "5555555555554444", "378282246310005"],
        *["3782 822463 10005", "GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"],
    ],
}


def with_luhn_digit(number):
    digits = [int(d) for d in reversed(str(number))]
    return number * 10 + -sum(sum(divmod(d * (2 - i % 2), 10)) for i, d in enumerate(digits)) % 10


@pytest.mark.parametrize("around", ["{}", "seen 2024-05-17, use {}. Thanks", "见{}。"])
@pytest.mark.parametrize(("kind", "cell"), [(k, cell) for k in PLANTED for cell in PLANTED[k]])
def test_one_cell_among_many_is_found(kind, cell, around):
    column = pd.Series(
        ["no change", None, "dose 12.5 mg on 2024-05-17"] * 100 + [around.format(cell)]
    )

    assert identifiers_in(column) == {kind: 1}


@pytest.mark.parametrize(
    "store",
    [
        *[
            lambda cells, dtype=dtype: pd.Series(cells, dtype=dtype)
            for dtype in (object, "category", "string[python]", pd.ArrowDtype(pa.string()))
        ],
        lambda cells: pd.Series([[1, {"to": cell}] for cell in cells]),
        lambda cells: pd.Series(
            [[cell] for cell in cells], dtype=pd.ArrowDtype(pa.list_(pa.string()))
        ),
        lambda cells: pd.Series([cell and cell.encode() for cell in cells]),
        lambda cells: pd.Series([*cells, 3, 2.5, pd.NaT, "\ud800", 10**5000], dtype=object),
        lambda cells: pd.Series(pd.arrays.SparseArray(np.array(cells, dtype=object))),
    ],
)
def test_cells_are_counted_however_they_are_stored(store):
    assert identifiers_in(store(["a@x.org", "fine", None, "a@x.org"])) == {EMAILS: 2}


def test_an_unused_category_is_no_cell():
    assert identifiers_in(pd.Series(pd.Categorical(["ok"], ["ok", "a@x.org"]))) == {}


@pytest.mark.parametrize("dtype", ["int64", "Int64", float, object, "category", str])
@pytest.mark.parametrize("count", [3, 4_000])
def test_card_numbers_are_found_as_numbers(dtype, count):
    cards = [with_luhn_digit(411_111_111_111_111 + 977 * i) for i in range(count)]

    assert identifiers_in(pd.Series(cards).astype(dtype)) == {CARDS: count}


def test_a_column_s_name_says_what_bare_digits_are():
    digits = RNG.integers(10**8, 10**9, 50)

    found = [identifiers_in(pd.Series(digits, name=name)) for name in ("ssn", "phone", "amount")]

    assert found == [{NATIONAL: 50}, {PHONES: 50}, {}]


def tokens(length):
    return [RNG.bytes(length // 2).hex() for _ in range(N)]


MOMENTS = pd.Series(pd.to_datetime(RNG.integers(10**9, 2 * 10**9, N), unit="s", utc=True))
ORDINARY = {
    **{f"{n} digits": RNG.integers(10 ** (n - 1), 10**n, N) for n in (9, 10, 11, 13, 15, 16, 18)},
    "amounts": RNG.lognormal(18, 6, N).clip(max=1e18).astype(np.int64),
    "decimals": RNG.normal(size=N) * 10.0 ** RNG.integers(-3, 12, N),
    "signed": [f"{x:+.8f}" for x in RNG.normal(size=N) * 100],
    "grouped": [f"{x:,}".replace(",", s) for x in RNG.integers(10**10, size=N) for s in ",. "],
    "epochs": 1_700_000_000_000 + RNG.integers(10**10, size=N),
    **{f: MOMENTS.dt.strftime(f) for f in ("%F %T%z", "%d-%m-%Y %H%M", "%d.%m.%y", "%Y%m%d%H%M%S")},
    "snomed": [410620009, 10939881000119105, 368581000119106, 449411000124106, 15777000],
    "ranges": [f"[{x * 10**n}, {(x + 1) * 10**n - 1}]" for x in range(13, 19) for n in (7, 9, 14)],
    "bands": ["1000-1999", "01000-01999", ">= 15000000000", "2019 2020 2021 2022", "5550104***"],
    "codes": ["0777-3105-02", "978-0-306-40615-7", "02139-4307", "S72.001A", "logo@2x.png", "5@3"],
    "places": [f"{a:.6f}, {b:.6f}" for a, b in RNG.uniform(-80, 80, (N, 2))],
    "uuids": [str(uuid.UUID(token)) for token in tokens(32)],
    **{f"hex {n}": tokens(n) for n in (10, 12, 16, 32)},
    **{f"HEX {n}": [token.upper() for token in tokens(n)] for n in (8, 10, 16, 32)},
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_numbers_and_codes_pass(kind):
    column = pd.Series(ORDINARY[kind])

    assert identifiers_in(column) == identifiers_in(column.astype(str)) == {}


def test_a_refusal_gives_columns_kinds_counts_and_the_line_to_type():
    refuse_identifiers({"age": {}})
    with pytest.raises(InputError) as caught:
        refuse_identifiers({"age": {}, "memo": {EMAILS: 1, PHONES: 1_200}})

    message = str(caught.value)
    assert "'memo' holds e-mail addresses in 1 cell and phone numbers in 1,200 cells" in message
    assert "keep=['memo']" in message and "'age'" not in message

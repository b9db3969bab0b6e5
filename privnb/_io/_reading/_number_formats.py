"""Codes that a workbook stores as numbers, and shows with their leading zeros by a format."""

import html
import re
import warnings
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from privnb.errors import InputError

_STYLES = "xl/styles.xml"
_PART = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|.')
_DIGITS = ("0", "#")


@lru_cache(maxsize=256)
def _code_parts(number_format: str) -> tuple[str, ...]:
    """The digits' places and the quoted text between them, or none if it pads no whole number."""
    parts = [part for part in _PART.findall(f"{number_format};") if not part.startswith("[$")]
    parts = parts[: parts.index(";")] if ";" in parts else []
    places = [part for part in parts if part in _DIGITS]
    if len(places) < 2 or places[0] != "0":
        return ()
    is_plain = all(part[0] in '0#"\\-() ' for part in parts)
    return tuple(parts) if is_plain else ()


def as_shown(number: int, number_format: str) -> str | None:
    r"""What the spreadsheet shows, and would export, if the format is that of a code.

    >>> as_shown(1002, "00000"), as_shown(12345678, r"000\-00\-0000"), as_shown(7, "0.00")
    ('01002', '012-34-5678', None)
    """
    if not (parts := _code_parts(number_format)):
        return None
    places = sum(part in _DIGITS for part in parts)
    digits = str(number).zfill(places)
    first = len(digits) - places + 1  # the first place takes all that do not fit
    left = iter([digits[:first], *digits[first:]])
    return "".join(next(left) if part in _DIGITS else part.strip('"\\') for part in parts)


def _has_code_format(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as book:
        styles = book.read(_STYLES).decode("latin-1") if _STYLES in book.namelist() else ""
    formats = re.findall(r'formatCode="([^"]*)"', styles)
    return any(_code_parts(html.unescape(each)) for each in formats)


def show_codes(path: Path, sheet: str, rows: list[list[Any]]) -> None:
    """Put such codes in ``rows`` as text. calamine reads no format, and openpyxl is far slower."""
    if not _has_code_format(path):
        return
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
            cells.reset_dimensions()
            for values, formatted in zip(rows, cells.iter_rows(), strict=False):
                for at, (value, cell) in enumerate(zip(values, formatted, strict=False)):
                    if type(value) in (int, float) and value >= 0 and value % 1 == 0:
                        values[at] = as_shown(int(value), cell.number_format or "") or value
    except Exception:  # openpyxl has no error class of its own for a part that it cannot parse
        raise InputError(
            "It shows codes with leading zeros by a number format, which could not be read. Save "
            "the sheet as 'CSV UTF-8' from the spreadsheet, and read that."
        ) from None

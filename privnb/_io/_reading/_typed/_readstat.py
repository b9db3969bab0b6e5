"""Stata, SPSS and SAS files, through pyreadstat."""

import codecs
import mmap
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._data._values import MISSING_COLUMN
from privnb._data._variable_labels import VariableLabels
from privnb._io._reading._typed._names import unused_name
from privnb._io._reading._typed._refusals import check_cells, refusing_damage
from privnb._io._reading._typed._variables import StoredVariable, decode
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_TRANSPORT_RECORD = 80  # bytes
_TRANSPORT_MEMBER = b"HEADER RECORD*******MEMB"


def labelled_table(path: Path, kind: str, encoding: str | None, notices: list[str]) -> pd.DataFrame:
    with refusing_damage(kind), _refusing_encoding():
        stored, meta = stored_codes(path, encoding)
    catalogue = _catalogue_beside(path, encoding) if kind == "SAS" else {}
    columns: dict[Hashable, pd.Series] = {}
    for name, cells in stored.items():
        display = meta.original_variable_types[name] or ""
        variable = StoredVariable(
            package=kind,
            storage=meta.readstat_variable_types[name],
            display=display,
            labels=meta.variable_value_labels.get(name) or catalogue.get(_format_name(display), {}),
            missing=[(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())],
        )
        columns[name], reasons = decode(cells, variable)
        if reasons is not None:
            columns[unused_name(MISSING_COLUMN.format(name), {*stored, *columns})] = reasons
    if added := [name for name in columns if name not in stored]:
        notices.append(
            f"Codes that stand for no amount were moved to {list_names(added)}, and left blanks."
        )
    table = pd.DataFrame(columns, copy=False)
    described = {name: (text or "").strip() for name, text in meta.column_names_to_labels.items()}
    if labels := {name: text for name, text in described.items() if text}:
        table.attrs["labels"] = VariableLabels(labels)
    return table


def stored_codes(path: Path, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """The cells as the file has them, before labels and missing codes, and its metadata."""
    import pyreadstat

    encoding = _iconv_name(encoding)
    reader: Any = {
        ".dta": pyreadstat.read_dta,
        ".sav": pyreadstat.read_sav,
        ".zsav": pyreadstat.read_sav,
        ".sas7bdat": pyreadstat.read_sas7bdat,
        ".xpt": partial(_parse_with_missing_codes, parser_format="xport"),
        ".por": partial(_parse_with_missing_codes, parser_format="por"),
    }[path.suffix.lower()]
    with path.open("rb") as file:  # opened here, as pyreadstat does not say why it cannot
        if path.suffix.lower() == ".xpt":
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                _check_transport(content)
    # Its own conversion misses many date formats, and takes missing codes for dates.
    read = partial(reader, str(path.resolve()), encoding=encoding, disable_datetime_conversion=True)
    _, meta = read(metadataonly=True)
    if None in meta.column_names:
        raise InputError("It is damaged: a variable has no name. Save it again.")
    check_cells(meta.number_rows or 0, meta.number_columns)
    stored, meta = read(user_missing=True)
    # In a frame, pyreadstat leaves an arbitrary number for each "." that follows a ".a" among
    # integers. Its lists are right, but take four times the memory.
    types = meta.readstat_variable_types
    if tagged := [name for name in meta.missing_user_values if types[name].startswith("int")]:
        lists, _ = read(user_missing=True, usecols=tagged, output_format="dict")
        for name in tagged:
            stored[name] = pd.Series(lists.pop(name), dtype=object)
    return stored, meta


def _parse_with_missing_codes(path: str, **options: Any) -> tuple[pd.DataFrame, Any]:
    """What ``read_xport`` and ``read_por`` call. They have no ``user_missing=`` themselves."""
    from pyreadstat._readstat_parser import parser_entry_point

    return parser_entry_point(path, **options)


def _check_transport(content: mmap.mmap) -> None:
    """Refuse a file with more, or less, than one data set, as the format counts no rows."""
    if content[:14] == b"**COMPRESSED**":
        raise InputError(
            "It was written by PROC CPORT, which only SAS can open. Export it with the XPORT "
            "engine, or as .sas7bdat."
        )
    if content.find(_TRANSPORT_MEMBER) != content.rfind(_TRANSPORT_MEMBER):
        raise InputError("It holds several data sets. Export each to a file of its own.")
    if len(content) % _TRANSPORT_RECORD:
        raise InputError("It is cut short, or is not a SAS transport file. Copy or save it again.")


def _catalogue_beside(path: Path, encoding: str | None) -> dict[str, dict[Any, str]]:
    """Read each format's value labels, by its name, from the file in which SAS keeps them."""
    import pyreadstat

    names = (stem + end for stem in (path.stem, "formats") for end in (".sas7bcat", ".SAS7BCAT"))
    file = next(filter(Path.is_file, map(path.with_name, names)), None)
    if file is None:
        return {}
    try:
        with refusing_damage("SAS catalogue"), _refusing_encoding():
            _, meta = pyreadstat.read_sas7bcat(str(file.resolve()), encoding=_iconv_name(encoding))
    except InputError as error:
        raise InputError(
            f"Its value labels are in {file.name!r}. {error} Or move that file away to read the "
            "bare codes."
        ) from None
    return {_format_name(name): labels for name, labels in meta.value_labels.items()}


def _format_name(display: str) -> str:
    """Drop a format's width, as a name cannot end in a digit: ``SEXF8.`` is ``SEXF``."""
    return display.upper().rstrip("0123456789.")


def _iconv_name(encoding: str | None) -> str | None:
    """Python's spellings, such as ``latin-1`` and ``euc_kr``, as iconv has them."""
    if encoding is None:
        return None
    try:
        return codecs.lookup(encoding).name.replace("_", "-").replace("iso8859", "iso-8859")
    except (LookupError, TypeError, ValueError):
        raise InputError("encoding must name an encoding, such as 'utf-8' or 'cp1252'.") from None


@contextmanager
def _refusing_encoding() -> Iterator[None]:
    from pyreadstat import ReadstatError

    try:
        yield
    except (UnicodeError, ReadstatError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                "Its text is not in the encoding that was expected. Pass the right one, such as "
                "encoding='cp1252' for Western European text, or 'utf-8', 'cp1251' or 'gbk'."
            ) from None
        raise

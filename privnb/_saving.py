"""Writing files: whole or not at all, never over the user's data, and with text that stays text."""

import hashlib
import os
import re
import secrets
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._checks import check_option
from privnb._notices import listed
from privnb.errors import InputError

PathLike = str | os.PathLike[str]

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

# What privnb saved is known by its digest: in this process, and afterwards by an extended
# attribute of the file, where the system has those. Neither changes the file's contents.
_DIGEST_ATTRIBUTE = "user.privnb.sha256"
_saved: dict[Path, tuple[bytes, Callable[[], object]]] = {}
_read: set[Path] = set()


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be text or a Path, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own raises on "~a.csv")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, and move it over ``path`` only if the writing succeeds."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}{target.suffix.lower()}")
    try:
        draft.touch(exist_ok=False)
        try:
            if target.is_file():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {str(path)!r}: {error.strerror or 'the write failed'}. "
            "Choose a file in a folder that exists and that you may write to."
        ) from None


def _digest(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest().encode()


def note_read(path: Path) -> None:
    """From now on the file is somebody's input, even if privnb saved it."""
    _read.add(path.resolve())


def _may_replace(target: Path, result: object) -> bool:
    """Whether nothing would be lost but an earlier result that privnb saved, and nobody changed."""
    if not target.is_file() or not target.stat().st_size:
        return True
    digest, saver = _saved.get(target, (b"", lambda: None))
    if saver() is not result and any(each.exists() and target.samefile(each) for each in _read):
        return False
    known = {digest}
    with suppress(OSError, AttributeError):
        known.add(os.getxattr(target, _DIGEST_ATTRIBUTE))
    return known != {b""} and _digest(target) in known


@contextmanager
def sparing_data(
    path: Path, result: object, overwrite: bool, option: str = "overwrite=True"
) -> Iterator[None]:
    """Let ``result`` be saved at ``path``, unless a file is there that may be the raw data."""
    check_option(overwrite, "overwrite", (False, True))
    target = path.resolve()
    try:
        allowed = overwrite or _may_replace(target, result)
    except OSError:
        allowed = not os.path.lexists(target)  # the write then says what is wrong with the folder
    if not allowed:
        raise InputError(
            f"{str(path)!r} exists already and may be your data, so it was left alone. Choose a "
            f"new name, or pass {option} to replace it."
        )
    yield
    _read.discard(target)
    with suppress(OSError, AttributeError):
        _saved[target] = _digest(target), weakref.ref(result)
        os.setxattr(target, _DIGEST_ATTRIBUTE, _saved[target][0])


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def guard_formula(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would run.

    Text that already looks guarded gets a second quote, so that ``unguard_formula`` is exact.

    >>> [guard_formula(cell) for cell in ("=1+1", "-5", "cook", 7)]
    ["'=1+1", '-5', 'cook', 7]
    """
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and guard_formula(text[1:]) == text else text


def _named_as_text(table: pd.DataFrame) -> pd.DataFrame:
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        raise InputError(
            f"Two columns would both be saved as {listed(names[names.duplicated()])}. Rename one."
        )
    return table.set_axis(names, axis=1).reset_index(drop=True)


def _may_hold_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "biufcmM"


def _write_delimited(table: pd.DataFrame, path: Path) -> None:
    guarded = {
        guard_formula(name): column.astype(object).map(guard_formula).astype(object)
        if _may_hold_text(column)
        else column
        for name, column in table.items()
    }
    # The byte-order mark is what makes Excel read UTF-8.
    pd.DataFrame(guarded).to_csv(
        path,
        sep="\t" if path.suffix == ".tsv" else ",",
        index=False,
        encoding="utf-8-sig",
        lineterminator="\r\n",
    )


def _for_a_sheet(column: pd.Series) -> pd.Series:
    """A sheet has no time zones and rounds long integers, so both go as text."""
    zoned = column.dtype.kind == "M" and column.dt.tz is not None
    if zoned or (column.dtype.kind in "iu" and (column.abs() >= 10**_EXACT_DIGITS).any()):
        return column.astype(object).map(str, na_action="ignore")
    if _may_hold_text(column) and any(len(str(cell)) > _CELL_CHARACTERS for cell in column):
        raise InputError(
            f"Column {column.name!r} has text longer than the {_CELL_CHARACTERS:,} characters "
            "that an Excel cell holds. Save as .csv or .parquet."
        )
    return column


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= _SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_SHEET_ROWS:,} rows, header included, and {_SHEET_COLUMNS:,} "
            f"columns; this table is {len(table):,} by {len(table.columns):,}. "
            "Save as .csv or .parquet."
        )
    cells = pd.DataFrame({name: _for_a_sheet(column) for name, column in table.items()})
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        # XlsxWriter's own switches still let "{=1+1}" through as an array formula.
        writer.book.add_worksheet("release").add_write_handler(str, _write_as_text)
        cells.to_excel(writer, sheet_name="release", index=False)


def _write_as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int | None:
    return sheet.write_string(row, column, text, *style) if text else None


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    def of_one_type(column: pd.Series) -> pd.Series:
        if _may_hold_text(column):
            values = column.astype(object)
            if pd.api.types.infer_dtype(values.dropna()) in ("mixed", "mixed-integer", "interval"):
                return values.map(str, na_action="ignore")
        return column

    # A new frame, because Parquet would also store the old one's attrs.
    plain = pd.DataFrame({name: of_one_type(column) for name, column in table.items()})
    plain.to_parquet(path, index=False)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write rows, without the index, in the format that the extension names."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(
            f"Cannot tell a format from the name {path.name!r}. End it with one of "
            f"{', '.join(_WRITERS)} for the rows, or with .html or .json for the report."
        )
    with replacing(path) as draft:
        write(_named_as_text(table), draft)

"""Which character sets off the cells of a text file."""

import re
from collections import Counter

from privnb.errors import InputError

ONE_COLUMN = "\x1f"
COMMENTS = re.compile(rb"(?:[#%][^\r\n]*(?:\r\n?|\n))*")

_CANDIDATES = "\t|;,"  # a tie goes to the one that is rarer inside cells
_SAMPLE_BYTES = 30_000
_SAMPLE_LINES = 40
_QUOTED = re.compile(rb'(?<![^,;|\t\r\n ])"(?:[^"]++|"")*+"(?![^,;|\t\r\n ])')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WITH_COMMAS = re.compile(r"[-+]?(\d[\d. ]*(,\d+)?|\d{1,3}(,\d{3})+(\.\d+)?)")
_ONE_COLUMN_SUFFIXES = (".csv", ".tsv")
_SPACED_SUFFIXES = (".edges", ".edgelist", ".el", ".dat", ".prn")


def find_separator(text: bytes, suffix: str, like_release: bool) -> str:
    """The separator that gives the most lines the same number of cells. A space means any run."""
    lines = _first_lines(text)
    if declared := re.fullmatch("sep=(.)", lines[0]):  # Excel's hint
        return declared[1]
    own = "\t" if suffix == ".tsv" else ","
    sep = max(_CANDIDATES, key=lambda each: _agreement(lines, each))
    if like_release and _is_one_column_release(lines, sep, own, text):
        return own
    if _agreement(lines, sep) == 1:
        return sep
    rows = _without_comments(lines)
    sep = max(_CANDIDATES, key=lambda each: _agreement(rows, each))
    if sep in lines[0] and _agreement(rows, sep):
        return sep
    is_table = _ends_in_table(rows, sep) or _agreement(rows, sep) > 0.5
    if is_table and not _is_inside_values(lines[1:], sep):
        return sep
    return " " if _is_spaced(rows, suffix) else ONE_COLUMN


def _is_inside_values(lines: list[str], sep: str) -> bool:
    """Whether the lines under a lone name are one column's values, and not a table's rows."""
    if sep == "," and all(map(_WITH_COMMAS.fullmatch, lines)):
        return True
    places = [place for place, line in enumerate(lines) if sep in line and line[0] not in "#%"]
    if not places:
        return False
    table = lines[places[0] : places[-1] + 1]
    whole = sum(sep not in line for line in table)
    return whole >= len(table) / 5 or table.count(table[0]) > max(1, len(table) / 5)


def _first_lines(text: bytes) -> list[str]:
    """The first lines that are not empty, with a letter in place of each quoted cell."""
    size = _SAMPLE_BYTES
    while True:
        sample = _QUOTED.sub(b"q", text[:size])
        if size < len(text):  # the cut may fall inside a quoted cell, or a line
            opened = re.search(rb'(?<![^,;|\t\r\n])"[^"]*+(?:""[^"]*+)*+\Z', sample)
            sample = sample[: opened.start()] if opened else sample
            sample = sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r"), 0)]
        lines = [line for line in sample.splitlines() if line.strip()]
        if size >= len(text) or len(lines) >= _SAMPLE_LINES:
            return [line.decode(errors="replace") for line in lines] or [""]
        size *= 8


def _without_comments(lines: list[str]) -> list[str]:
    """Drop opening comments, which say nothing of the separator. A header may start so too."""
    first = next((place for place, line in enumerate(lines) if line[:1] not in "#%"), 0)
    return lines[first:] if first > 1 or lines[0].startswith(("# ", "% ", "%%")) else lines


def _agreement(lines: list[str], sep: str) -> float:
    counts = Counter(line.count(sep) for line in lines if sep in line)
    return max(counts.values(), default=0) / len(lines)


def _ends_in_table(lines: list[str], sep: str) -> bool:
    """Whether a short table follows a long preamble."""
    counts = {line.count(sep) for line in lines[-3:]}
    return len(lines) > 3 and len(counts) == 1 and counts.pop() > 1


def _is_one_column_release(lines: list[str], sep: str, own: str, text: bytes) -> bool:
    """Whether it is one saved column, whose cells may all hold another separator if a TSV."""
    if any(own in line for line in lines):
        return False
    if sep in lines[0]:
        return _agreement(lines, sep) <= 0.5
    split = [any(map(_WITH_COMMAS.fullmatch, line.split(sep))) for line in lines if sep in line]
    names_over_numbers = len(split) > 1 and not split[0] and all(split[1:])
    return not names_over_numbers and b"\r\n\r\n" not in text[:_SAMPLE_BYTES]


def _is_spaced(lines: list[str], suffix: str) -> bool:
    """Whether spaces set off the cells, as in an edge list. Refuses if that cannot be told."""
    rows = [re.sub(r"\{.*\}", "q", line).split() for line in lines]  # networkx's attributes
    if all(len(row) > 1 and all(map(_NUMBER.fullmatch, row)) for row in rows):
        return True
    body = rows[1:]
    if not body or len(rows[0]) < 2 or len({len(row) for row in body}) > 1:
        return False
    columns = list(zip(*body, strict=True))
    # R leaves its row names out of the header.
    numbered = columns[0] == tuple(str(n + 1) for n in range(len(body))) or {*columns[0]} == {"q"}
    if len(columns) - len(rows[0]) not in (0, numbered):
        return False
    numeric = [all(map(_NUMBER.fullmatch, column)) for column in columns]
    has_unit = numeric == [True, False] and len({*columns[1]}) == 1 and len(body) > 1
    one_column = suffix in _ONE_COLUMN_SUFFIXES
    if has_unit or (one_column and any(re.match(r"0\d", cell) for cell in columns[0])):
        return False  # "20 years", or a telephone number
    if one_column:
        if not all(numeric) or len(body[0]) > len(rows[0]):
            return False
    elif any(numeric) or suffix in _SPACED_SUFFIXES:
        return True
    elif len(body[0]) > len(rows[0]):
        return False
    raise InputError(
        "Every line has the same number of words, and no separator but spaces. Pass sep=' ' if "
        "each word is a cell (and header=False for an edge list), or sep=',' for one column."
    )

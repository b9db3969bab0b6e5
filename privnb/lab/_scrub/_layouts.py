"""Undoing the ways in which pandas and Python spread a row over several lines."""

import re
from collections import defaultdict
from collections.abc import Iterator

_ROW_NUMBER = re.compile(r"(?m)^[ \t]*\d+(?:\t| {2})[ \t]*(?=\S)")
_NUMBERED_HEADER = re.compile(r"(?m)^(?:[ \t]+\d+)+[ \t]*\n(?=[^\W\d])")
_NUMBERED_KEY = re.compile(r"""(?<![\w:.-])(?:\d+: |(['"])\d+\1:)""")
_SERIES_FOOTER = re.compile(r"(?:Freq: \S+, )?Name: (.+?), (?:Length: \d+, )?dtype: ")
_SERIES_IN_DICT = re.compile(r"(?<=': )(?=\d+ {2})")
_SERIES_LINE = re.compile(r"\S.* {2}\s*\S")
_TALLIES = {"count", "proportion"}
_CALL = re.compile(r"(?<=\w)\(([^()\[\]\n]*)\)")
_INNERMOST_LIST = re.compile(r"[\[({][^\[\](){}]*[\])}]")
_BLANK_FIELD = re.compile(r"(?<=[,;])(?=[,;])|(?<=\d[,;])$|(?<=\t) *(?=\t)")
_FIGURE = r"(?:-?\d[\d.e+-]*|NaN|\.\.\.)"
_DESCRIPTION = re.compile(rf"(?m)^[ \t]*(count|mean|std|min|\d+%|max)(?:[ \t]+{_FIGURE})+[ \t\\]*$")
CORRELATIONS = re.compile(r"(?:\s(?:-?0\.\d+|-?1\.0+|NaN|\.\.\.)\s*?){3}[\s\\]*$")
_ENDS_IN_FIGURE = re.compile(rf"(?:\t ?| {{2}}){_FIGURE}\s*$")

STATISTICS = {"count", "size", "sum", "mean", "median", "std", "var", "min", "max", "nunique"}


def unwrapped_rows(text: str) -> list[str]:
    r"""The rows of a table that was too wide for the page, joined again by their index.

    >>> unwrapped_rows("   a  \\\n0  31\n1  45\n\n   b\n0  7\n1  8")[1:3]
    ['31 7', '45 8']
    """
    if not re.search(r" \\ *\n", text):
        return []
    pieces = defaultdict(list)
    for line in text.splitlines():
        index, _, rest = line.strip().partition("  ")
        pieces[index].append(rest.strip())
    return [" ".join(row) for row in pieces.values()]


def without_index(text: str) -> str:
    r"""Drop row numbers, which pass for values, and put a Series' name before its values.

    >>> without_index("0    31\n1    45\nName: age, dtype: int64")
    'age\n31\n45'
    >>> without_index("{'age': {0: 31, 1: 45}}")
    "{'age': {31, 45}}"
    """
    done: list[str] = []
    lines: list[str] = []
    for line in _SERIES_IN_DICT.sub("\n", text).splitlines():
        footer = _SERIES_FOOTER.match(line)
        if not footer:
            lines.append(line)
            continue
        series = []
        while lines and _SERIES_LINE.match(lines[-1]):
            series.append(lines.pop())
        if footer[1] not in _TALLIES:  # the commonest values of each column are nobody's row
            lines += [footer[1], *reversed(series)]
        done += lines
        lines = []
    text = _NUMBERED_HEADER.sub("", "\n".join(done + lines))
    return _NUMBERED_KEY.sub("", _ROW_NUMBER.sub("", text))


def lists_and_lines(text: str) -> list[str]:
    r"""Each list on a line of its own, however it was wrapped, and the other lines as they are.

    >>> [line for line in lists_and_lines("[[31,\n 45], [7, 8]]") if "," in line.strip(", ")]
    ['[31,  45]', '[7, 8]']
    """
    text = _CALL.sub(r" \1", text)  # Timestamp('2025-01-14') is one value, not a list
    text = _INNERMOST_LIST.sub(lambda found: "\n" + found[0].replace("\n", " ") + "\n", text)
    return text.splitlines()


def fields_of(line: str) -> list[str]:
    """The cells of a line of HTML, CSV, Markdown or aligned text.

    >>> fields_of("0,31,,7"), fields_of("0  31  bus driver")
    (['0', '31', '', '7'], ['0', '31', 'bus driver'])
    """
    line = line.strip(" |\\")
    for separator in ("\t", "|", " & ", ";"):
        if separator in line:
            return [field.strip() for field in line.split(separator)]
    return re.split(" {2,}" if "  " in line else "," if "," in line else " ", line)


def with_blanks_shown(line: str) -> str:
    """An empty cell as a missing value, so that those after it keep their places.

    >>> with_blanks_shown("3,,5,")
    '3,nan,5,nan'
    """
    return _BLANK_FIELD.sub("nan", line)


def without_descriptions(text: str) -> str:
    """Drop the lines of ``describe()``. Somebody may have given the lowest answer throughout."""
    if {"mean", "std", "min", "max"} <= set(_DESCRIPTION.findall(text)):
        return _DESCRIPTION.sub("", text)
    return text


def summary_lines(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each aligned table that ends in a column of figures: its header, and the lines under it."""
    header: list[str] = []
    body: list[str] = []
    for line in filter(str.strip, lines):
        if _ENDS_IN_FIGURE.search(line):
            body.append(line)
            continue
        if body:
            yield " ".join(header), body
            header, body = [], []
        header = [*header[-1:], line]  # the index's names have a line of their own
    if body:
        yield " ".join(header), body

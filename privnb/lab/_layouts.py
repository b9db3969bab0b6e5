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


def lists_and_lines(text: str) -> Iterator[str]:
    r"""Each list on a line of its own, however it was wrapped, and the other lines as they are.

    >>> [line for line in lists_and_lines("[[31,\n 45], [7, 8]]") if "," in line.strip(", ")]
    ['[31,  45]', '[7, 8]']
    """
    text = _CALL.sub(r" \1", text)  # Timestamp('2025-01-14') is one value, not a list
    text = _INNERMOST_LIST.sub(lambda found: "\n" + found[0].replace("\n", " ") + "\n", text)
    yield from text.splitlines()

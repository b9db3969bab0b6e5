"""Keeping text from running as a formula when a spreadsheet opens it."""

import re
from typing import Any

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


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

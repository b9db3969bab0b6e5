"""The answers that workbenches have paid for, as the budget stores them."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from privnb._reporting._views import shown, table_html
from privnb.dp import StoredAnswer
from privnb.widgets._workbench._statistics._question import BLANK, label_of

PaidAnswers = dict[str, StoredAnswer]  # by name, the oldest first

ANSWER_NAME = r"\S+ #[0-9a-f]{6}-[0-9a-f]{6}-\d+"
_COLUMNS = "group stat column estimate low high eps note clipped table time"
_NEAR_AN_END = (0.02, 0.1)  # as a share of the range: with little noise, and with much


def _digest(text: object) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:6]


def _columns_digest(df: pd.DataFrame) -> str:
    return _digest(sorted(map(str, df.columns)))


def question_name(table: str, df: pd.DataFrame, call: str) -> str:
    """Name a question from names and arguments, never data. Its answers add "-1", "-2"..."""
    return f"{table} #{_columns_digest(df)}-{_digest(call)}"


def has_same_columns(name: str, df: pd.DataFrame) -> bool:
    return name.split(" #")[1].startswith(_columns_digest(df))


def _table_of(name: str, df: pd.DataFrame) -> str:
    """Say which table an answer is of. Notebooks that share a ledger may each call theirs df."""
    table, digests = name.split(" #")
    if (asking := digests.rpartition("-")[2]) != "1":
        table += f", version {asking}"
    return table if has_same_columns(name, df) else f"{table} (with other columns)"


def _note(answer: StoredAnswer, estimate: float, low: float, high: float) -> str:
    """Say what a reader must know of a figure. It goes with it, into the saved file too."""
    if math.isnan(estimate):
        return "too few people for an answer"
    if math.isinf(low) or math.isinf(high):
        return "too few people, so it may be far off"
    if answer.stat in ("count", "people", "sum") and high - low > 2 * abs(estimate):
        return "the noise is as large as the figure"
    if answer.bounds is None or answer.stat not in ("mean", "median"):
        return ""
    least, most = answer.bounds
    nearest, furthest = (share * (most - least) for share in _NEAR_AN_END)
    margin = min(max(high - low, nearest), furthest)
    # Values seldom lie below 0, and those of a yes-or-no column lie at the ends by nature.
    at_the_top = most - estimate < margin
    at_the_bottom = least != 0 and estimate - least < margin
    if (at_the_top or at_the_bottom) and (least, most) != (0, 1):
        return "it is at an end of the range, so the truth may lie beyond"
    return ""


def _label(value: Any, is_truth: bool) -> Any:
    """Restore a typed group, which is stored as it is matched: True as 1, a date as midnight."""
    if value is None:
        return BLANK
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return bool(value) if is_truth and value in (0, 1) else value


def _group(by: Sequence[Any], key: Sequence[Any], truths: Sequence[bool]) -> str:
    labels = map(_label, key, truths)
    return ", ".join(f"{name}: {label}" for name, label in zip(by, labels, strict=True))


def as_frame(answers: PaidAnswers, df: pd.DataFrame) -> pd.DataFrame:
    """Make a row for each group of each answer, the newest first. ``df`` gives names and types."""
    rows = []
    for name, answer in reversed(answers.items()):
        asked = (answer.stat, answer.column)
        truths = [by in df and pd.api.types.infer_dtype(df[by]) == "boolean" for by in answer.by]
        ends = " to ".join(map(shown, answer.bounds or ()))
        source = (ends, _table_of(name, df), f"{answer.time:%Y-%m-%d %H:%M} UTC")
        for key, figures in zip(answer.keys, answer.figures.tolist(), strict=True):
            group, note = _group(answer.by, key, truths) or "everyone", _note(answer, *figures)
            rows.append((group, *asked, *figures, answer.eps, note, *source))
        if not answer.keys:
            group, note = f"by {answer.by[0]}", "every group was withheld as too small"
            rows.append((group, *asked, *[math.nan] * 3, answer.eps, note, *source))
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def answers_html(answers: pd.DataFrame) -> str:
    """Render one small table for each answer, under what was asked and when."""
    asked = answers[["stat", "column", "eps", "clipped", "table", "time"]].astype(str)
    starts = (asked.fillna("") != asked.fillna("").shift()).any(axis=1).cumsum()
    parts = []
    for _, rows in answers.groupby(starts):
        first = rows.iloc[0]
        of = "" if pd.isna(first["column"]) else f" of {first['column']}"
        clipped = f", clipped from {first['clipped']}" if first["clipped"] else ""
        caption = (
            f"{label_of(first['stat'])}{of} in {first['table']}{clipped}: eps {first['eps']:g}, "
            f"paid {first['time']}"
        )
        columns = ["group", "estimate", "low", "high", *(["note"] if any(rows["note"]) else [])]
        parts.append(table_html(rows[columns], caption[0].upper() + caption[1:]))
    return "".join(parts)

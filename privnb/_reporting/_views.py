"""What a report says, as plain data, and its text and HTML views. All escaping happens here."""

import html
import numbers
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED, Chart
from privnb._reporting._notices import count_of

_MOST_ROWS = 60
_RULE = "1px solid rgba(128,128,128,.35)"


@dataclass(frozen=True)
class Summary:
    """Plain text and aggregates, never markup and never a cell of the data.

    ``headline`` is one sentence, counted in people. ``exposed`` sets the colour beside it.
    ``tables`` are keyed by caption and shown without their index. ``advice`` says what to do
    next, and ``notices`` what was guessed or is not covered. In any text, `backticks` mark code.
    """

    title: str
    headline: str
    exposed: bool | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    advice: Sequence[str] = ()
    notices: Sequence[str] = ()


def shown(value: Any) -> str:
    """A value as a reader wants it.

    >>> [shown(value) for value in (15512, 0.64657, 83503.5, None, True)]
    ['15,512', '0.6466', '83,504', '', 'True']
    >>> shown(0.999987)
    'over 0.9999'
    """
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return str(value)
    number = float(value)
    if 0.9999 < round(number, 12) < 1:  # a share of 1 would say "all"
        return "over 0.9999"
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def as_text(summary: Summary) -> str:
    width = max(map(len, summary.facts), default=0)
    lines = [f"{summary.title}: {summary.headline}"]
    lines += [f"  {name:<{width}}  {shown(value)}" for name, value in summary.facts.items()]
    for label, texts in (("Next", summary.advice), ("Note", summary.notices)):
        lines += [
            textwrap.fill(
                f"{label}: {text}",
                100,
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            for text in texts
        ]
    return "\n".join(lines)


def escape_html(text: str) -> str:
    """Text that stays text. Each dollar sign stands alone, or Jupyter would typeset a formula."""
    return html.escape(text).replace("$", "<span>$</span>")


def code_html(code: str) -> str:
    return (
        '<code style="background:rgba(128,128,128,.15);color:inherit;padding:1px 4px;'
        f'border-radius:3px;font-size:.95em;white-space:pre-wrap">{html.escape(code)}</code>'
    )


def text_html(text: str) -> str:
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape_html(text)
    return "".join(code_html(part) if i % 2 else escape_html(part) for i, part in enumerate(parts))


def headline_html(text: str, exposed: bool | None = None) -> str:
    colour = {True: EXPOSED, False: PROTECTED, None: NEUTRAL}[exposed]
    return (
        f'<div style="border-left:4px solid {colour};padding:2px 10px;margin:4px 0 8px;'
        f'font-size:1.2em;font-weight:600;line-height:1.35">{text_html(text)}</div>'
    )


def caption_html(text: str) -> str:
    return (
        f'<div style="font-weight:600;margin:8px 0 2px">{escape_html(text)}</div>' if text else ""
    )


def table_html(table: pd.DataFrame, caption: str = "", *, header: bool = True) -> str:
    sides = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in table.dtypes]

    def row(tag: str, cells: Iterable[str]) -> str:
        style = f"padding:2px 14px 2px 0;border-bottom:{_RULE};max-width:36em;line-height:1.4"
        parts = (
            f'<{tag} style="text-align:{side};{style}">{escape_html(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f'<tr style="background:none">{"".join(parts)}</tr>'

    rows = [row("th", map(str, table.columns))] if header else []
    rows += [row("td", map(shown, cells)) for cells in table[:_MOST_ROWS].itertuples(index=False)]
    hidden = len(table) - _MOST_ROWS
    more = f"<div>and {count_of(hidden, 'more row')}</div>" if hidden > 0 else ""
    return (
        f'<div style="max-width:100%;overflow-x:auto">{caption_html(caption)}'
        '<table style="border-collapse:collapse;table-layout:auto;margin:0;color:inherit;'
        f'font-size:inherit">{"".join(rows)}</table>{more}</div>'
    )


def list_html(caption: str, texts: Sequence[str]) -> str:
    if not texts:
        return ""
    items = "".join(f"<li>{text_html(text)}</li>" for text in texts)
    return f'{caption_html(caption)}<ul style="margin:0;padding-left:1.4em">{items}</ul>'


def side_by_side(parts: Iterable[str]) -> str:
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:4px 28px;align-items:flex-start">'
        f"{''.join(parts)}</div>"
    )


def as_html(summary: Summary, charts: Sequence[Chart]) -> str:
    """Inline styles and no script: that much survives in an untrusted notebook."""
    facts = pd.DataFrame([(name, shown(value)) for name, value in summary.facts.items()])
    figures = [table_html(facts, header=False)] if summary.facts else []
    return (
        '<div style="max-width:70em;line-height:1.45">'
        f'<div style="opacity:.75">{escape_html(summary.title)}</div>'
        + headline_html(summary.headline, summary.exposed)
        + side_by_side([*figures, *(chart._repr_html_() for chart in charts)])
        + side_by_side(table_html(table, caption) for caption, table in summary.tables.items())
        + list_html("What to do next", summary.advice)
        + list_html("Notes", summary.notices)
        + "</div>"
    )


def as_page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta name="color-scheme" content="light dark"><title>{html.escape(title)}</title></head>'
        f'<body style="font:14px system-ui,sans-serif;margin:2em">{body}</body></html>\n'
    )

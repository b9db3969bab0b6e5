"""The table as it is printed: the last column's labels across the top, and one symbol."""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._views import caption_html, escape_html
from privnb.table._crosstab._labels import TOTAL, label_text

SYMBOL = "*"
_RULE = "1px solid rgba(128,128,128,.35)"


def widen(
    data: pd.DataFrame, by: Sequence[Hashable], table: Sequence[Hashable], name: str
) -> pd.DataFrame:
    """One table's figures ``name``, with text for labels and ``SYMBOL`` for hidden cells."""
    texts = np.vectorize(label_text, [object])(data.iloc[:, : len(by)].to_numpy(object))
    own = [list(by).index(column) for column in table]
    rows = (np.delete(texts, own, axis=1) == TOTAL).all(axis=1)
    # A sum of floats is right to 15 digits, and the rest would show as 0.30000000000000004.
    figures = {
        tuple(labels): SYMBOL if pd.isna(x) else x if isinstance(x, int) else float(f"{x:.15g}")
        for labels, x in zip(texts[rows][:, own], data[name][rows].tolist(), strict=True)
    }
    sides = [[*(t for t in dict.fromkeys(texts[:, at]) if t != TOTAL), TOTAL] for at in own]
    cells = [figures[labels] for labels in product(*sides)]
    down, across = sides[: max(len(own) - 1, 1)], sides[-1] if len(own) > 1 else [name]
    index = pd.MultiIndex.from_tuples(list(product(*down)), names=table[: len(down)])
    return pd.DataFrame(
        np.array(cells, object).reshape(len(index), -1),
        index if len(down) > 1 else index.get_level_values(0),
        pd.Index(across, name=table[-1] if len(own) > 1 else None),
        dtype=object,
    )


def as_rows(wide: pd.DataFrame) -> list[list[Any]]:
    """A header, then every row with all its labels."""
    labels = wide.index.to_frame().to_numpy(object).tolist()
    rows = ([*own, *cells] for own, cells in zip(labels, wide.to_numpy().tolist(), strict=True))
    return [[*map(str, wide.index.names), *wide.columns], *rows]


def _decimals(wide: pd.DataFrame) -> int:
    floats = (cell for cell in wide.to_numpy().flat if isinstance(cell, float))
    return max((len(np.format_float_positional(x).partition(".")[2]) for x in floats), default=0)


def wide_html(title: str, wide: pd.DataFrame, *, scroll: bool) -> str:
    header, *rows = as_rows(wide)
    stubs, decimals = wide.index.nlevels, _decimals(wide)

    def cell(tag: str, value: Any, side: str, *, bold: bool, more: str = "") -> str:
        if not isinstance(value, str):
            value = (
                f"{value:,}" if isinstance(value, int) else f"{Decimal(repr(value)):,.{decimals}f}"
            )
        style = f"text-align:{side};padding:2px 8px;border-bottom:{_RULE}"
        weight = f"font-weight:{600 if bold else 400}"
        return f'<{tag}{more} style="{style};{weight}">{escape_html(value)}</{tag}>'

    lines = []
    if wide.columns.name is not None:
        span = f' colspan="{wide.shape[1]}"'
        across = cell("th", str(wide.columns.name), "center", bold=True, more=span)
        lines.append(f'<td colspan="{stubs}"></td>{across}')
    sides = ["left"] * stubs + ["right"] * wide.shape[1]
    lines.append("".join(cell("th", *each, bold=True) for each in zip(header, sides, strict=True)))
    for row in rows:
        is_total = TOTAL in row[:stubs]
        lines.append(
            "".join(
                cell(
                    "th" if at < stubs else "td",
                    value,
                    sides[at],
                    bold=is_total or header[at] == TOTAL,
                )
                for at, value in enumerate(row)
            )
        )
    body = "".join(f'<tr style="background:none">{line}</tr>' for line in lines)
    return (
        f'{caption_html(title)}<div style="{"max-height:36em;overflow:auto" * scroll}">'
        '<table style="border-collapse:collapse;table-layout:auto;margin:0;color:inherit;'
        f'font-size:inherit;font-variant-numeric:tabular-nums">{body}</table></div>'
    )

"""Work out a formula's expressions on both tables. They are interpreted, and never run as code."""

import ast
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from privnb._data._expressions import (
    CODINGS,
    FUNCTIONS,
    NOT_UNDERSTOOD,
    SCALINGS,
    SPLINES,
    cut_at_edges,
    function_name,
    interpret,
    literal_arguments,
)
from privnb._data._formula import Formula
from privnb.errors import InputError
from privnb.table._compare._columns import PairedColumn, as_category

_MOST_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Factor:
    """An expression's value in every table.

    A category may have the ``reference`` level or the ``coding`` that the formula chose. Numbers
    may have a ``basis``, which turns them into a spline's columns.
    """

    column: PairedColumn
    reference: int | None = None
    coding: str = "Treatment"
    basis: Callable[[np.ndarray], np.ndarray] | None = None


def _value(node: ast.expr, columns: Mapping[str, PairedColumn], side: int) -> Any:
    def look_up(part: ast.expr) -> Any:
        match part:
            case ast.Name(name) if (levels := columns[name].levels) is not None:
                places = np.nan_to_num(columns[name].cells[side]).astype(np.intp)
                if list(levels[:2]) == ["False", "True"]:
                    return places
                return np.array([*levels, ""], dtype=object)[places]
            case ast.Name(name):
                return columns[name].cells[side]
            case ast.Call(_, [inner], []) if function_name(part) in SCALINGS:
                raw = _value(inner, columns, 0)  # one scale for both tables
                spread = 1 if function_name(part) == "center" else np.nanstd(raw)
                return (_value(inner, columns, side) - np.nanmean(raw)) / spread
            case ast.Call(_, [_, _, _] as arguments, []) if function_name(part) == "where":
                # Labels that spell numbers, as in a category of codes.
                return np.where(*(_value(each, columns, side) for each in arguments)).astype(float)
        raise LookupError

    return interpret(node, look_up)


def _place_of(level: Any, column: PairedColumn) -> int:
    """As in patsy, a whole number that is no level is a position."""
    levels = list(column.levels or ())[: column.known]
    text = f"{level:.15g}" if isinstance(level, float) else str(level)
    return levels.index(text) if text in levels else range(len(levels))[level]


def _category(column: PairedColumn, call: ast.Call) -> Factor:
    """Read the arguments of ``C`` after the first."""
    options = dict(zip(("contrast", "levels"), call.args[1:], strict=False))
    options |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    match options.pop("contrast", None), options.pop("levels", None), len(options):
        case None, None, 0:
            return Factor(column)
        case None, ast.List([first, *_]), 0:
            return Factor(column, _place_of(ast.literal_eval(first), column))
        case ast.Name(name) | ast.Call(ast.Name(name), [], []), None, 0 if name in CODINGS:
            return Factor(column, coding=name)
        case ast.Call(ast.Name("Treatment"), arguments, keywords), None, 0:
            (chosen,) = [*arguments, *(keyword.value for keyword in keywords)]
            return Factor(column, _place_of(ast.literal_eval(chosen), column))
    raise LookupError


def _spline(column: PairedColumn, call: ast.Call) -> Factor:
    """patsy's spline, with the raw table's knots. A value out of range counts as the end."""
    import patsy.mgcv_cubic_splines
    import patsy.splines

    arguments, options = literal_arguments(call)
    sizes = [*arguments, *(options.get(name) for name in ("df", "degree"))]
    if column.levels is not None or any(isinstance(n, int) and n > _MOST_COLUMNS for n in sizes):
        raise LookupError
    name = SPLINES[str(function_name(call))]
    spline = getattr(patsy.splines if name == "BS" else patsy.mgcv_cubic_splines, name)()
    raw = column.cells[0][~np.isnan(column.cells[0])]
    spline.memorize_chunk(raw, *arguments, **options)
    spline.memorize_finish()

    def basis(cells: np.ndarray) -> np.ndarray:
        within = np.append(np.clip(cells, raw.min(), raw.max()), raw[0])  # patsy needs a row
        return np.asarray(spline.transform(within, *arguments, **options))[:-1]

    basis(np.array([raw.min(), raw.max()]))
    return Factor(column, basis=basis)


def _cut(column: PairedColumn, call: ast.Call) -> Factor:
    if column.levels is not None:
        raise LookupError
    bands = [cut_at_edges(each, call) for each in column.cells]
    cells = [np.where(each.codes < 0, np.nan, each.codes) for each in bands]
    levels = bands[0].categories
    return Factor(replace(column, cells=cells, levels=[*map(str, levels)], known=len(levels)))


def _evaluate(node: ast.expr, columns: Mapping[str, PairedColumn]) -> Factor:
    match node:
        case ast.Name(name):
            return Factor(columns[name])
        case ast.Call(_, [inner, *_]) if function_name(node) == "C":
            return _category(as_category(_evaluate(inner, columns).column), node)
        case ast.Call(_, [inner, *_]) if function_name(node) in SPLINES:
            return _spline(_evaluate(inner, columns).column, node)
        case ast.Call(_, [inner, *_]) if function_name(node) == "pd.cut":
            return _cut(_evaluate(inner, columns).column, node)
    used = [columns[name] for name in re.findall(r"\b_column\d+\b", ast.unparse(node))]
    values = [np.asarray(_value(node, columns, side)) for side in (0, 1)]
    cells = []
    for side, value in enumerate(values):
        blank = np.any([np.isnan(column.cells[side]) for column in used], axis=0)
        cells.append(np.where(blank | ~np.isfinite(value), np.nan, value))
    labelled = [max(column.labelled[side] for column in used) for side in (0, 1)]
    if values[0].dtype == bool:
        return Factor(PairedColumn("", cells, labelled, ["False", "True"], known=2))
    return Factor(PairedColumn("", cells, labelled))


def evaluate(formula: Formula, code: str, paired: Mapping[Hashable, PairedColumn]) -> Factor:
    """Work out one of the formula's expressions on the tables."""
    columns = {f"_column{at}": paired[name] for at, name in enumerate(formula.columns)}
    try:
        with np.errstate(all="ignore"):
            factor = _evaluate(ast.parse(code, mode="eval").body, columns)
    except NOT_UNDERSTOOD:
        raise InputError(
            f"The formula's term {formula.text_of(code)!r} cannot be worked out. A term may use "
            "arithmetic and comparisons inside I(), C(x), C(x, Treatment(level)), C(x, Sum), "
            "bs(x, df=4), cr(x, df=4), pd.cut(x, [0, 9]), center, standardize and "
            f"np.{', '.join(FUNCTIONS)}, where, clip. For anything else, add a column to both "
            "tables."
        ) from None
    return replace(factor, column=replace(factor.column, name=formula.text_of(code)))

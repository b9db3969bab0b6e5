"""Work out a formula's expressions on both tables. They are interpreted, and never run as code."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb.table._compare._columns import PairedColumn, as_category

FUNCTIONS = ["log", "log2", "log10", "log1p", "exp", "sqrt", "square", "abs", "floor", "arcsinh"]
FUNCTIONS += ["sin", "cos", "power", "minimum", "maximum", "ceil", "sign", "tanh"]
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
}
CODINGS = ["Treatment", "Sum", "Helmert", "Diff", "Poly"]
_SPLINES = {"bs": "BS", "cr": "CR", "cc": "CC"}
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


def _called(node: ast.expr) -> str | None:
    return (
        re.sub(r"^(np|numpy)\.", "", ast.unparse(node.func)) if isinstance(node, ast.Call) else None
    )


def _value(node: ast.expr, columns: Mapping[str, PairedColumn], side: int) -> Any:
    """Interpret the few kinds of node that a term may have. Anything else is a LookupError."""

    def value(part: ast.expr) -> Any:
        return _value(part, columns, side)

    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.Name(name) if (levels := columns[name].levels) is not None:
            places = np.nan_to_num(columns[name].cells[side]).astype(np.intp)
            if list(levels[:2]) == ["False", "True"]:
                return places
            return pd.Categorical.from_codes(places, levels)
        case ast.Name(name):
            return columns[name].cells[side]
        case ast.UnaryOp(ast.USub(), operand):
            return -value(operand)
        case ast.UnaryOp(ast.Invert(), operand):
            return np.logical_not(value(operand))
        case ast.Call(ast.Attribute(inner, "isin"), [ast.List(listed) | ast.Tuple(listed)], []):
            return pd.Series(value(inner)).isin([*map(value, listed)]).to_numpy()
        case ast.Call(ast.Attribute(inner, "astype"), [ast.Name("int" | "float" as kind)], []):
            numbers = np.multiply(value(inner), 1.0)
            return np.trunc(numbers) if kind == "int" else numbers
        case ast.Call(_, [test, one, other], []) if _called(node) == "where":
            return np.where(value(test), value(one), value(other)).astype(float)
        case ast.Call(_, [inner, low, high], []) if _called(node) == "clip":
            return np.clip(value(inner), value(low), value(high))
        case ast.Compare(left, [sign], [right]):
            sides = value(left), value(right)
            is_text = [isinstance(each, str | pd.Categorical) for each in sides]
            if is_text[0] == is_text[1]:
                return _OPERATORS[type(sign)](*sides)
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](
                *(np.multiply(value(each), 1.0) for each in (left, right))
            )
        case ast.Call(_, [inner], []) if _called(node) == "I":
            return value(inner)
        case ast.Call(_, [inner], []) if _called(node) in ("center", "standardize", "scale"):
            raw = _value(inner, columns, 0)  # one scale for both tables
            spread = 1 if _called(node) == "center" else np.nanstd(raw)
            return (value(inner) - np.nanmean(raw)) / spread
        case ast.Call(_, arguments, []) if (called := _called(node)) in FUNCTIONS:
            function = getattr(np, str(called))
            if len(arguments) == function.nin:
                return function(*(np.multiply(value(each), 1.0) for each in arguments))
    raise LookupError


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

    arguments = [*map(ast.literal_eval, call.args[1:])]
    options = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    sizes = [*arguments, *(options.get(name) for name in ("df", "degree"))]
    if column.levels is not None or any(isinstance(n, int) and n > _MOST_COLUMNS for n in sizes):
        raise LookupError
    name = _SPLINES[str(_called(call))]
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
    """``pd.cut`` at given edges. Those that it would find by itself show the extreme values."""
    arguments = [*map(ast.literal_eval, call.args[1:])]
    options = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    if column.levels is not None or np.ndim([*arguments, options.get("bins", 0)][0]) != 1:
        raise LookupError
    bands = [pd.cut(each, *arguments, **options) for each in column.cells]
    cells = [np.where(each.codes < 0, np.nan, each.codes) for each in bands]
    levels = bands[0].categories
    return Factor(replace(column, cells=cells, levels=[*map(str, levels)], known=len(levels)))


def evaluate(node: ast.expr, columns: Mapping[str, PairedColumn]) -> Factor:
    """Work out one expression. One that is not understood raises a built-in error."""
    match node:
        case ast.Name(name):
            return Factor(columns[name])
        case ast.Call(_, [inner, *_]) if _called(node) == "C":
            return _category(as_category(evaluate(inner, columns).column), node)
        case ast.Call(_, [inner, *_]) if _called(node) in _SPLINES:
            return _spline(evaluate(inner, columns).column, node)
        case ast.Call(_, [inner, *_]) if _called(node) == "pd.cut":
            return _cut(evaluate(inner, columns).column, node)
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

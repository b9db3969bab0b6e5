"""Check a formula against names and types, and work out its expressions for each row by itself."""

import ast
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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
from privnb._data._formula import Formula, read_formula
from privnb.dp._core._tokens import MISSING, Token, floats_of, positions_of, tokenize
from privnb.dp._synthetic._columns import ColumnSpec, densify
from privnb.errors import InputError

_INFINITE = 1e200  # where an axis puts infinity
_DAY = 86_400
_YEAR = 365.2425 * _DAY


@dataclass(frozen=True, repr=False)
class TermValues:
    """An expression's value in each row: numbers, or a category's ``labels`` as objects."""

    cells: np.ndarray
    labels: bool


@dataclass(frozen=True, repr=False)
class EvaluatedRows:
    """A row is ``usable`` in the regression, or ``undefined`` as by a log of 0, or has a blank."""

    values: Mapping[str, TermValues]
    usable: np.ndarray
    undefined: np.ndarray


def _text(token: Token) -> str:
    return str(token[1]) if len(token) == 2 else str(token)


def _read_column(spec: ColumnSpec, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Floats or texts, within any given domain, and which rows have one."""
    column = densify(spec, column)
    present = np.ones(len(column), dtype=bool)
    is_label = spec.axis is None and spec.dtype.kind != "b"
    if is_label or spec.listed is not None:
        codes, tokens = tokenize(column)
        present = codes != tokens.index(MISSING)
        if spec.listed is not None:
            places = positions_of(tokens, spec.listed)
            present &= places[codes] >= 0
            tokens = [spec.listed[place] for place in places]
        if is_label:
            return np.array([*map(_text, tokens)], dtype=object)[codes], present
    if spec.axis is None:
        points = floats_of(column)
    else:
        points = np.clip(spec.axis.points(column), *spec.ends or (-np.inf, np.inf))
        points = np.where(np.abs(points) >= _INFINITE, points * np.inf, points)
        # In the units of `compare`, so that a formula means the same in both.
        if spec.dtype.kind == "M":
            points = 1970 + (points - spec.axis.point_of("1970-01-01")) / _YEAR
        elif spec.dtype.kind == "m":
            points = points / _DAY
    return points, present & ~np.isnan(points)


def _check_coding(call: ast.Call) -> None:
    """Any coding of a category gives the same fit, so it only has to be one that exists."""
    for option in [*call.args[1:], *(each.value for each in call.keywords)]:
        match option:
            case ast.Name(name) if name in CODINGS:
                pass
            case ast.Call(ast.Name(name), arguments) if name in CODINGS:
                literal_arguments(ast.Call(option.func, [option, *arguments], option.keywords))
            case _:
                ast.literal_eval(option)


@dataclass(frozen=True)
class PreservedFormula:
    """A formula that is known to be workable on any values of its columns' types."""

    formula: Formula
    specs: Mapping[Hashable, ColumnSpec]

    def _work_out(self, node: ast.expr, cells: Mapping[Hashable, np.ndarray]) -> TermValues:
        def look_up(part: ast.expr) -> np.ndarray:
            if not isinstance(part, ast.Name):
                raise LookupError
            return cells[self.formula.columns_in(part.id)[0]]

        match node:
            case ast.Call(_, [inner, *_]) if function_name(node) == "C":
                _check_coding(node)
                return TermValues(self._work_out(inner, cells).cells, labels=True)
            case ast.Call(_, [inner, *_]) if function_name(node) == "pd.cut":
                if (numbers := self._work_out(inner, cells)).labels:
                    raise LookupError
                codes = cut_at_edges(numbers.cells, node).codes
                return TermValues(np.where(codes < 0, np.nan, codes), labels=True)
        found = interpret(node, look_up)
        if np.ndim(found) != 1:
            raise LookupError
        if found.dtype == object:
            return TermValues(found, labels=True)
        is_flag = isinstance(node, ast.Name) and (
            self.specs[self.formula.columns_in(node.id)[0]].dtype.kind == "b"
        )
        return TermValues(found + 0.0, labels=is_flag or found.dtype == bool)

    @np.errstate(all="ignore")
    def values_of(self, code: str, cells: Mapping[Hashable, np.ndarray]) -> TermValues:
        return self._work_out(ast.parse(code, mode="eval").body, cells)

    @np.errstate(all="ignore")
    def evaluate(self, frame: pd.DataFrame) -> EvaluatedRows:
        """Work out every expression. No value raises, warns or changes another row's result."""
        columns = dict(frame.items())
        read = {name: _read_column(spec, columns[name]) for name, spec in self.specs.items()}
        cells = {name: each for name, (each, _) in read.items()}
        present = np.all([each for _, each in read.values()], axis=0)
        codes = [self.formula.outcome, *self.formula.factors]
        values = {code: self.values_of(code, cells) for code in codes}
        usable, undefined = present.copy(), np.zeros(len(frame), dtype=bool)
        for each in values.values():
            if each.cells.dtype != object:
                usable &= np.isfinite(each.cells)
                undefined |= present & ~np.isfinite(each.cells) & (not each.labels)
        return EvaluatedRows(values, usable, undefined)


def _refusal(formula: Formula, code: str, texts: Sequence[Hashable]) -> InputError:
    term = formula.text_of(code)
    try:
        calls = [each for each in ast.walk(ast.parse(code)) if isinstance(each, ast.Call)]
    except NOT_UNDERSTOOD:
        calls = []
    for call in (each for each in calls if each.args):
        name, inner = function_name(call), formula.text_of(ast.unparse(call.args[0]))
        if name in SCALINGS:
            fix = f"Write {inner}, or I({inner} - 50) with a number of your own"
        elif name in SPLINES:
            fix = f"Write {inner} + I({inner}**2) + I({inner}**3)"
        elif name in ("pd.cut", "pd.qcut"):
            fix = f"Give the edges of its numbers, as in pd.cut({inner}, [0, 10, 50])"
        else:
            continue
        return InputError(
            f"In preserve, {term!r} reads other rows than its own, which would leak. {fix}."
        )
    if texts:
        return InputError(
            f"In preserve, {term!r} cannot be worked out, and {texts[0]!r} holds labels. Use it "
            f"bare, or as in I({texts[0]} == 'a'); if it holds numbers, convert it first with "
            f"df[{texts[0]!r}] = pd.to_numeric(df[{texts[0]!r}])."
        )
    return InputError(
        f"In preserve, {term!r} cannot be worked out from one row alone, and what reads other rows "
        "would leak. Put a number of your own in place of a statistic, as in I(x - 50). A term may "
        "use arithmetic and comparisons inside I(), C(x), x.isin([1, 2]), pd.cut(x, [0, 9]) and "
        f"np.{', '.join(FUNCTIONS)}, where, clip."
    )


def check_formula(text: Any, frame: pd.DataFrame, specs: Sequence[ColumnSpec]) -> PreservedFormula:
    """Read ``preserve``, and try each expression on a made-up row. It reads no value."""
    by_name = {spec.name: spec for spec in specs}
    formula = read_formula(text, frame, list(by_name), "preserve")
    codes = [formula.outcome, *formula.factors]
    names = list(dict.fromkeys(name for code in codes for name in formula.columns_in(code)))
    for name in names:
        if name not in by_name:
            raise InputError(
                f"preserve uses {name!r}, which is left out as an identifier. Take it out of the "
                "formula or, if it is none, name it in domain."
            )
    preserved = PreservedFormula(formula, {name: by_name[name] for name in names})
    texts = [n for n in names if by_name[n].axis is None and by_name[n].dtype.kind != "b"]
    row = {name: np.array(["a"], dtype=object) if name in texts else np.ones(1) for name in names}
    for code in codes:
        try:
            preserved.values_of(code, row)
        except NOT_UNDERSTOOD:
            used = [name for name in formula.columns_in(code) if name in texts]
            raise _refusal(formula, code, used) from None
    return preserved

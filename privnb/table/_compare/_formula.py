"""Read a regression's formula. patsy only parses it: no name or cell is ever run as code."""

import ast
import operator
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column
from privnb.errors import InputError
from privnb.table._compare._columns import PairedColumn, as_category

_FUNCTIONS = ["log", "log2", "log10", "log1p", "exp", "sqrt", "square", "abs", "floor", "arcsinh"]
_FUNCTIONS += ["sin", "cos", "power", "minimum", "maximum"]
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
_PLACEHOLDER = re.compile(r"\b_column(\d+)\b")
_EXAMPLE = 'Write it as in "wage ~ age + I(age**2) + C(region)".'


@dataclass(frozen=True, eq=False)
class Factor:
    """An expression's value in every table, and the reference level if the formula chose one."""

    column: PairedColumn
    reference: int | None = None


@dataclass(frozen=True)
class Formula:
    """Each term is a tuple of expressions, in which ``_column0`` stands for ``columns[0]``."""

    outcome: str
    terms: Sequence[tuple[str, ...]]
    columns: Sequence[Hashable]
    spellings: Sequence[str]

    def text_of(self, code: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self.spellings[int(found[1])], code)

    def evaluate(self, code: str, paired: Mapping[Hashable, PairedColumn]) -> Factor:
        """Work out one expression on the tables."""
        columns = {f"_column{at}": paired[name] for at, name in enumerate(self.columns)}
        try:
            with np.errstate(all="ignore"):
                factor = _factor(ast.parse(code, mode="eval").body, columns)
        except (SyntaxError, TypeError, ValueError, LookupError, ArithmeticError):
            raise InputError(
                f"The formula's term {self.text_of(code)!r} cannot be worked out. A term may use "
                "arithmetic and comparisons of numbers inside I(), C(x), C(x, Treatment(level)), "
                f"center, standardize and np.{', '.join(_FUNCTIONS)}. For anything else, add a "
                "column to both tables."
            ) from None
        return replace(factor, column=replace(factor.column, name=self.text_of(code)))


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
        case ast.Compare(left, [sign], [right]):
            sides = value(left), value(right)
            is_text = [isinstance(each, str | pd.Categorical) for each in sides]
            if is_text[0] == is_text[1]:
                return _OPERATORS[type(sign)](*sides)
        case ast.BinOp(left, sign, right):
            numbers = (np.multiply(value(part), 1.0) for part in (left, right))
            return _OPERATORS[type(sign)](*numbers)
        case ast.Call(_, [inner], []) if _called(node) == "I":
            return value(inner)
        case ast.Call(_, [inner], []) if _called(node) in ("center", "standardize", "scale"):
            raw = _value(inner, columns, 0)  # one scale for both tables
            spread = 1 if _called(node) == "center" else np.nanstd(raw)
            return (value(inner) - np.nanmean(raw)) / spread
        case ast.Call(_, arguments, []) if (called := _called(node)) in _FUNCTIONS:
            function = getattr(np, str(called))
            if len(arguments) == function.nin:
                return function(*(np.multiply(value(each), 1.0) for each in arguments))
    raise LookupError


def _factor(node: ast.expr, columns: Mapping[str, PairedColumn]) -> Factor:
    match node:
        case ast.Name(name):
            return Factor(columns[name])
        case ast.Call(_, [inner], []) if _called(node) == "C":
            return Factor(as_category(_factor(inner, columns).column))
        case ast.Call(_, [inner, ast.Call() as coding], []) if (
            _called(node) == "C" and _called(coding) == "Treatment"
        ):
            column = as_category(_factor(inner, columns).column)
            (chosen,) = [*coding.args, *(keyword.value for keyword in coding.keywords)]
            return Factor(column, list(column.levels or ()).index(str(ast.literal_eval(chosen))))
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


def read_formula(formula: Any, frame: pd.DataFrame, others: Sequence[Hashable]) -> Formula:
    """Parse a formula on ``frame``'s columns. A lone dot stands for the ``others``.

    Each column's name is first swapped for a placeholder, so it may hold any sign.

    >>> staff = pd.DataFrame(columns=["pay", "hours-a-week"])
    >>> parsed = read_formula("pay ~ hours-a-week", staff, [])
    >>> parsed.columns, parsed.terms
    (['pay', 'hours-a-week'], [(), ('_column1',)])
    """
    import patsy

    if not isinstance(formula, str) or "~" not in formula:
        raise InputError(f"formula must be text with an outcome, a ~ and its terms. {_EXAMPLE}")
    by_text = {str(name): name for name in frame.columns}
    bare = [text for text in by_text if re.search(r"[^\W\d]", text)]
    names = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    token = re.compile(
        rf"""`(?P<ticked>[^`]+)`|Q\(\s*(?P<mark>["'])(?P<quoted>.*?)(?P=mark)\s*\)"""
        rf"|(?P<bare>{names})(?![\w.]|\(|=(?!=))"
        r"""|"[^"]*"|'[^']*'|[^\W\d][\w.]*+\s*(?:\(|=(?!=))|(?:True|False)\b"""
        r"|\.?\d[\d.]*(?:e[+-]?\d+)?|(?P<unknown>[^\W\d][\w.]*)|(?P<dot>\.)"
    )
    used: list[tuple[Hashable, str]] = []

    def placeholder(name: Hashable, spelling: str) -> str:
        if (name, spelling) not in used:
            used.append((name, spelling))
        return f"_column{used.index((name, spelling))}"

    def swap(found: re.Match[str]) -> str:
        if found["dot"]:
            outcome = used[0][0] if used else None
            rest = (placeholder(name, str(name)) for name in others if name != outcome)
            return f"({' + '.join(rest) or 1})"
        text = found["ticked"] or found["quoted"] or found["bare"] or found["unknown"]
        if text is None:
            return found[0]
        name = check_column(frame, by_text.get(text, text), "formula")
        return placeholder(name, found[0] if found["quoted"] else text)

    swapped = token.sub(swap, formula)
    if not used:
        raise InputError(f"The formula names no column. {_EXAMPLE}")
    try:
        parsed = patsy.ModelDesc.from_formula(swapped)
    except Exception:  # patsy lets the errors of Python's tokenizer through
        raise InputError(f"The formula's signs or brackets do not add up. {_EXAMPLE}") from None
    outcomes = [factor.code for term in parsed.lhs_termlist for factor in term.factors]
    terms = [tuple(factor.code for factor in term.factors) for term in parsed.rhs_termlist]
    if len(outcomes) != 1 or not terms:
        raise InputError(f"The formula needs one outcome before its ~, and terms after. {_EXAMPLE}")
    if any(outcomes[0] in term for term in terms):
        raise InputError("The formula has its outcome on both sides. Take it out of the terms.")
    return Formula(outcomes[0], terms, [name for name, _ in used], [text for _, text in used])

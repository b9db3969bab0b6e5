"""Interpret a formula's expressions, row by row. They are never run as code.

Private synthesis relies on two things here. A row's result depends on that row alone, and whether
an expression fails depends on the kinds of its columns, never on their values.
"""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

FUNCTIONS = ["log", "log2", "log10", "log1p", "exp", "sqrt", "square", "abs", "floor", "arcsinh"]
FUNCTIONS += ["sin", "cos", "power", "minimum", "maximum", "ceil", "sign", "tanh"]
CODINGS = ["Treatment", "Sum", "Helmert", "Diff", "Poly"]
SCALINGS = ["center", "standardize", "scale"]
SPLINES = {"bs": "BS", "cr": "CR", "cc": "CC"}
NOT_UNDERSTOOD = (
    SyntaxError,
    TypeError,
    ValueError,
    LookupError,
    ArithmeticError,
    AttributeError,
    NotImplementedError,
    RecursionError,
)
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


def function_name(node: ast.expr) -> str | None:
    """What a call calls, without NumPy's prefix."""
    if not isinstance(node, ast.Call):
        return None
    return re.sub(r"^(np|numpy)\.", "", ast.unparse(node.func))


def literal_arguments(call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    """A call's arguments after the first, which must be written out."""
    options = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    return [*map(ast.literal_eval, call.args[1:])], options


def cut_at_edges(numbers: np.ndarray, call: ast.Call) -> pd.Categorical:
    """``pd.cut`` at given edges. Those that it would find by itself show the extreme values."""
    arguments, options = literal_arguments(call)
    if np.ndim([*arguments, options.get("bins", 0)][0]) != 1:
        raise LookupError
    bands = pd.cut(np.append(numbers, np.nan), *arguments, **options)  # never without a row
    if not isinstance(bands, pd.Categorical):
        raise LookupError
    return bands[:-1]


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or np.asarray(value).dtype == object


def _compare(sign: type, left: Any, right: Any) -> Any:
    if _is_text(left) != _is_text(right) or (_is_text(left) and sign not in (ast.Eq, ast.NotEq)):
        raise LookupError
    return _OPERATORS[sign](left, right)


def interpret(node: ast.expr, look_up: Callable[[ast.expr], Any]) -> Any:
    """Work out the few kinds of node that an expression may have.

    ``look_up`` is asked for any other, such as a column's name. It gives an array of floats, or of
    objects that are all text, or raises one of `NOT_UNDERSTOOD`.

    >>> ages = np.array([30.0, 70.0])
    >>> interpret(ast.parse("I(age >= 65)", mode="eval").body, lambda name: ages)
    array([False,  True])
    """

    def value(part: ast.expr) -> Any:
        return interpret(part, look_up)

    def number(part: ast.expr) -> Any:
        if _is_text(found := value(part)):
            raise LookupError
        return np.multiply(found, 1.0)

    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int(constant) | float(constant)):
            return float(constant)
        case ast.UnaryOp(ast.USub(), operand):
            return -number(operand)
        case ast.UnaryOp(ast.Invert(), operand):
            return np.logical_not(number(operand))
        case ast.Call(ast.Attribute(inner, "isin"), [ast.List(listed) | ast.Tuple(listed)], []):
            cells = value(inner)
            found = np.zeros(np.shape(cells), dtype=bool)
            for each in map(value, listed):
                if _is_text(cells) and isinstance(each, float):  # a label is known by its text
                    each = f"{each:.15g}"
                found = found | (_is_text(each) == _is_text(cells) and cells == each)
            return found
        case ast.Call(ast.Attribute(inner, "astype"), [ast.Name("int" | "float" as kind)], []):
            return np.trunc(number(inner)) if kind == "int" else number(inner)
        case ast.Call(_, [_, _, _] as arguments, []) if function_name(node) in ("where", "clip"):
            if not any(map(_is_text, values := [*map(value, arguments)])):
                return getattr(np, str(function_name(node)))(*(each * 1.0 for each in values))
        case ast.Compare(left, [sign], [right]):
            return _compare(type(sign), value(left), value(right))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](number(left), number(right))
        case ast.Call(_, [inner], []) if function_name(node) == "I":
            return value(inner)
        case ast.Call(_, arguments, []) if (called := function_name(node)) in FUNCTIONS:
            function = getattr(np, str(called))
            if len(arguments) == function.nin:
                return function(*map(number, arguments))
    return look_up(node)

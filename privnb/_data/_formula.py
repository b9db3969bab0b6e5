"""Read a regression's formula. patsy only parses it: no name or cell is ever run as code."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from privnb._checks import check_column
from privnb._data._expressions import CODINGS
from privnb.errors import InputError

_PLACEHOLDER = re.compile(r"\b_column(\d+)\b")
_INFINITY = "1e999"  # a literal, so that it can stand among a call's written-out arguments
_EXAMPLE = 'Write it as in "wage ~ age + I(age**2) + C(region)".'


@dataclass(frozen=True)
class Formula:
    """Each term is a tuple of expressions, in which ``_column0`` stands for ``columns[0]``."""

    outcome: str
    terms: Sequence[tuple[str, ...]]
    columns: Sequence[Hashable]
    spellings: Sequence[str]

    @property
    def factors(self) -> list[str]:
        """The expressions of the terms, each once."""
        return list(dict.fromkeys(code for term in self.terms for code in term))

    def columns_in(self, code: str) -> list[Hashable]:
        return [self.columns[int(at)] for at in _PLACEHOLDER.findall(code)]

    def text_of(self, code: str) -> str:
        code = code.replace(_INFINITY, "np.inf")
        return _PLACEHOLDER.sub(lambda found: self.spellings[int(found[1])], code)


def read_formula(
    formula: Any, frame: pd.DataFrame, others: Sequence[Hashable], argument: str = "formula"
) -> Formula:
    """Parse a formula on ``frame``'s columns. A lone dot stands for the ``others``.

    Each column's name is first swapped for a placeholder, so it may hold any sign.

    >>> staff = pd.DataFrame(columns=["pay", "hours-a-week"])
    >>> parsed = read_formula("pay ~ hours-a-week", staff, [])
    >>> parsed.columns, parsed.terms
    (['pay', 'hours-a-week'], [(), ('_column1',)])
    """
    import patsy

    if not isinstance(formula, str) or "~" not in formula:
        raise InputError(f"{argument} must be text with an outcome, a ~ and its terms. {_EXAMPLE}")
    by_text = {str(name): name for name in frame.columns}
    bare = [text for text in by_text if re.search(r"[^\W\d]", text)]
    names = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    token = re.compile(
        rf"""`(?P<ticked>[^`]+)`|Q\(\s*(?P<mark>["'])(?P<quoted>.*?)(?P=mark)\s*\)"""
        rf"|\.astype\(\w+\)|\.isin\(|(?<=[,=])\s*(?:{'|'.join(CODINGS)})(?=\s*\))"
        rf"|(?P<bare>{names})(?:(?=\.(?:isin|astype)\()|(?![\w.]|\(|=(?!=)))"
        r"""|"[^"]*"|'[^']*'|[^\W\d][\w.]*+\s*(?:\(|=(?!=))|(?:True|False)\b"""
        r"|(?P<infinity>(?:np|numpy|math)\.inf\b)|(?<=[)\]])\.[^\W\d]\w*"
        r"|\.?\d[\d.]*(?:e[+-]?\d+)?|(?P<unknown>[^\W\d][\w.]*)|(?P<dot>\.)"
    )
    used: list[tuple[Hashable, str]] = []

    def placeholder(name: Hashable, spelling: str) -> str:
        if (name, spelling) not in used:
            used.append((name, spelling))
        return f"_column{used.index((name, spelling))}"

    def swap(found: re.Match[str]) -> str:
        if found["infinity"]:
            return _INFINITY
        if found["dot"]:
            outcome = used[0][0] if used else None
            rest = (placeholder(name, str(name)) for name in others if name != outcome)
            return f"({' + '.join(rest) or 1})"
        text = found["ticked"] or found["quoted"] or found["bare"] or found["unknown"]
        if text is None:
            return found[0]
        name = check_column(frame, by_text.get(text, text), argument)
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

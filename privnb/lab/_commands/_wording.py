"""The library's advice, with the option to type in place of each Python argument."""

import ast
import re
import shlex
from typing import Any

from privnb._reporting._notices import reworded

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LIST = rf"\[(?:{_TEXT}|[^\]'\"])*\]"
_MAPPING = rf"\{{(?:{_TEXT}|[^{{}}'\"]|\{{(?:{_TEXT}|[^{{}}'\"])*\}})*\}}"
_NAMES = (
    "k|l|t|qi|sensitive|keep|drop|person|weights|household|population|output|roles|redact|sep"
    "|encoding|sheet|decimal|dayfirst|header"
)
# Quoted text is matched first, so that a column called "k=1" stays as it is.
_ARGUMENT = re.compile(
    rf"(?<![\w)]){_TEXT}|`?(?<![\w./-])({_NAMES})="
    rf"({_TEXT}|{_LIST}|{_MAPPING}|True|False|\d+(?:\.\d+)?|)`?"
)
# Advice that is more than an argument.
_REWRITES = {
    r"privnb\.Study\(tables, (.*?\})\)": r"\1",
    r"(give|giving) Study roles=": r"\1 roles=",
    r"df\.drop\(columns=(\[.*?\])\)": r"drop=\1",
    r"Reset the index .*?df\[(.*?)\]\.astype.*?df\[(.*?)\]\.astype\(str\)\)": (
        r"Pass person=[\1, \2]"
    ),
    r"Convert [^.]* pd\.to_datetime\(column, dayfirst=True\)( or False)?": (
        "Pass --dayfirst or --no-dayfirst"
    ),
    r",? or convert them with pd\.to_datetime\(.*?\)": "",
    r"convert them with `pd.*?read`": "pass --dayfirst or --no-dayfirst",
    r", (check \w+=), or pass dtype= with str to keep the text": r", or \1",
    r"Load that column again with dtype=str.*?nullable'": "Export that column as text",
    r"merge values first with `df\.priv\.generalize`": "merge values first",
    r"Make bands first, with df\.priv\.generalize": "Make bands first",
    r"give anonymize ": "give ",
    r"each item a row with df\.explode.*?drop the column": "each item a row, or use --drop",
    r"use df\.priv\.audit\(\) and df\.priv\.anonymize\(k\)": "name its file, or its --sheet",
    r", or pass a dict from each table's name to its file": "",
    r"leave out previous=": "name another folder with -o, and add --new-series",
    r"Pass previous=": "Use --previous ",
    r"`(weights=False), (output='typed')`": r"\1 \2",
    r"The role 'date' has": "--role TABLE.COLUMN=date has",
    r"with the role 'identifier'": "with --drop",
}


def in_options(message: str) -> str:
    """Reword a refusal or a notice for somebody at the command line.

    >>> in_options("Say whom to protect with person={'visits': 'id'}, or pass person=False.")
    'Say whom to protect with --person visits.id, or pass --no-person.'
    """
    message = reworded(message, _REWRITES)
    return _ARGUMENT.sub(lambda found: _option(*found.groups()) if found[1] else found[0], message)


def _value(node: ast.expr) -> Any:
    """A literal, in which a bare name stands for what the reader must fill in."""
    if isinstance(node, ast.Dict):
        return {_value(k): _value(v) for k, v in zip(node.keys, node.values, strict=True) if k}
    if isinstance(node, ast.Name):
        return "COLUMN" if node.id == "its_name" else node.id.upper()
    return ast.literal_eval(node)


def _option(name: str, text: str) -> str:
    flag = "--role" if name == "roles" else f"-{name}" if len(name) == 1 else f"--{name}"
    try:
        value = _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError):
        return flag
    if name == "output":
        return "--typed"
    if name == "header":
        return f"--header {int(value)}"
    if isinstance(value, bool):
        return flag if value else f"--no-{name}"
    if name == "roles":
        value = [f"{t}.{c}={role}" for t, roles in value.items() for c, role in roles.items()]
    elif isinstance(value, dict) and all(each is False for each in value.values()):
        flag, value = "--nobody", list(value)
    elif isinstance(value, dict):
        value = [f"{table}.{column}" for table, column in value.items()]
    return shlex.join([flag, *map(str, value if isinstance(value, list) else [value])])

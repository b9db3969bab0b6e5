"""The public API as text. `python -m tests.public_api` pins new names and rewrites docs/api.md."""

import dataclasses
import importlib
import inspect
import re

import pandas as pd

import privnb
from tests.support import ROOT

PINS = ROOT / "tests" / "public_api.txt"
PAGE = ROOT / "docs" / "api.md"
AREAS = ["table", "dp", "graph", "trajectory", "preference", "memorization"]
MODULES = ["privnb", *(f"privnb.{name}" for name in [*AREAS, "datasets", "widgets", "lab"])]
ACCESSORS = {"DataFrame.priv": pd.DataFrame().priv, "Series.priv": pd.Series(dtype=float).priv}

_OPENING = """# API reference

Every public name, with the first line of its docstring. `help(name)`, or Shift+Tab in a notebook,
gives the rest, with an example. Names that are not here may change.

Calls that make data, such as `kanon`, `laplace` and `synthesize`, return plain pandas objects.
Audits, releases and attacks return a class marked *report* below: it shows itself in a notebook,
and has `to_dict()`, `to_frame()`, `plot(ax=None)` and `save(path)` besides what is listed.
"""


def public(owner):
    return [name for name in dir(owner) if not name.startswith("_")]


def contents():
    """Each place, with its public objects by name."""
    for place, accessor in ACCESSORS.items():
        yield place, {name: getattr(accessor, name) for name in public(accessor)}
    for place in MODULES:
        module = importlib.import_module(place)
        found = {name: getattr(module, name) for name in module.__all__}
        yield place, {name: each for name, each in found.items() if not inspect.ismodule(each)}


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [each.replace(annotation=each.empty) for each in found if each.name != "self"]


def members(kind):
    """A class's own fields, properties and methods: not those of Report or of a library."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("privnb")]
    ours = [base for base in ours if base is kind or base is not privnb.Report]
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    names = [*fields, *(name for base in ours for name in vars(base))]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _is_called(thing):
    """Users call functions, and the classes whose docstrings show how. Results are returned."""
    shown = inspect.isclass(thing) and re.search(
        rf">>> .*\b{thing.__name__}\(", thing.__doc__ or ""
    )
    return inspect.isfunction(thing) or bool(shown)


def _pin(name, thing):
    """A name with its required arguments, then one line for each argument and its place."""
    if not _is_called(thing):
        return [name]
    found = parameters(thing)
    required = [p.name for p in found if p.default is p.empty and "VAR" not in p.kind.name]
    places = [f" at {at}" * (p.kind is p.POSITIONAL_OR_KEYWORD) for at, p in enumerate(found)]
    return [
        f"{name}({', '.join(required)})",
        *(f"{name}: {p}{place}" for p, place in zip(found, places, strict=True)),
    ]


def pins():
    lines = []
    for place, things in contents():
        for name, thing in things.items():
            lines += _pin(f"{place}.{name}", thing)
            for member in members(thing) if inspect.isclass(thing) else ():
                lines += _pin(f"{place}.{name}.{member}", getattr(thing, member, None))
    return set(lines)


def _call(name, thing):
    return f"`{name}{inspect.Signature(parameters(thing)) if _is_called(thing) else ''}`"


def page():
    parts = [_OPENING]
    verbs = {
        name: getattr(type(ACCESSORS["DataFrame.priv"]), name)
        for name in public(ACCESSORS["DataFrame.priv"])
    }
    for place, things in contents():
        parts.append(f"## {place}\n")
        same = [
            name for name, thing in things.items() if place in MODULES and verbs.get(name) is thing
        ]
        if same:
            listed = ", ".join(f"`{name}`" for name in same)
            parts.append(f"{listed}: as on `DataFrame.priv`, with the frame first.\n")
        for name, thing in things.items():
            if name not in same:
                summary = " ".join(inspect.getdoc(thing).split("\n\n")[0].split())
                is_report = inspect.isclass(thing) and issubclass(thing, privnb.Report)
                mark = " (report)" if is_report and thing is not privnb.Report else ""
                entry = f"- {_call(name, thing)}{mark}\n  {summary.replace('``', '`')}"
                if inspect.isclass(thing) and members(thing):
                    calls = (_call(each, getattr(thing, each, None)) for each in members(thing))
                    entry += f"\n  Has {', '.join(calls)}."
                parts.append(entry)
        parts.append("")
    return "\n".join(parts)


if __name__ == "__main__":
    released = set(PINS.read_text("utf-8").splitlines()) if PINS.exists() else set()
    PINS.write_text("\n".join(sorted(released | pins())) + "\n", "utf-8")
    PAGE.write_text(page(), "utf-8")

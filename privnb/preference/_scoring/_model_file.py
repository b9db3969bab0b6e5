"""A model's file: versioned JSON, which is checked as it is read."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from privnb.errors import InputError
from privnb.preference._scoring._sensitivity import is_weight
from privnb.preference._scoring._tables import LookupTables
from privnb.preference._settings._levels import SHAPE
from privnb.preference._settings._reading import READINGS

_FORMAT = "privnb.preference"
_VERSION = 1
_TABLES = ("sensitivity", "visibility", "cluster")
_LARGEST_FILE = 50_000_000
_HIGHEST_CLUSTER = 100_000


def as_json(tables: LookupTables) -> str:
    """Write one line for each attribute, so that two models can be compared with diff."""
    head = {
        "format": _FORMAT,
        "version": _VERSION,
        "cares_most": tables.cares_most,
        "cells": tables.cells,
    }
    lines = []
    for place, label in enumerate(tables.attributes):
        entry = {name: getattr(tables, name)[place].tolist() for name in _TABLES}
        lines.append(f" {json.dumps(str(label))}: {json.dumps(entry)}")
    return json.dumps(head)[:-1] + ', "attributes": {\n' + ",\n".join(lines) + "\n}}\n"


def _unusable_model(fault: str) -> InputError:
    return InputError(f"This is not a usable model: {fault}. Write it again with Model.save.")


def _read_document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise _unusable_model("the file is far larger than any model")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise _unusable_model("the file is not JSON") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise _unusable_model(f"its format is not {_FORMAT!r}")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise _unusable_model("it has no version")
    if version > _VERSION:
        raise InputError(
            f"The model has format version {version}, and this privnb reads up to {_VERSION}. "
            "Upgrade privnb."
        )
    return document


def _read_grids(
    entries: list[dict[str, Any]], key: str, kinds: tuple[type, ...], least: int, most: int
) -> np.ndarray:
    grids = np.array([entry.get(key) for entry in entries], dtype=object)
    if grids.shape[1:] != SHAPE:
        raise _unusable_model(f"{key!r} must have the shape 3 x 4 x 3")
    if not all(type(value) in kinds and least <= value <= most for value in grids.flat):
        raise _unusable_model(f"{key!r} must hold numbers from {least} to {most:,}")
    return grids.astype(kinds[0])


def read_tables(path: Path) -> LookupTables:
    document = _read_document(path)
    attributes, cares_most = document.get("attributes"), document.get("cares_most")
    if type(cares_most) is not int or cares_most not in (1, 3):
        raise _unusable_model("'cares_most' must be 1 or 3")
    if not (isinstance(attributes, dict) and {*map(type, attributes.values())} == {dict}):
        raise _unusable_model("'attributes' must give each attribute's tables")
    names = tuple(sorted(attributes))
    entries = [attributes[name] for name in names]
    weights = [entry.get("sensitivity") for entry in entries]
    if not (all(map(is_weight, weights)) and any(weights)):
        raise _unusable_model("'sensitivity' must be finite, not negative and not all 0")
    visibility = _read_grids(entries, "visibility", (float, int), 0, 1)
    if any((np.diff(visibility, axis=axis) < 0).any() for axis in (1, 2, 3)):
        raise _unusable_model("'visibility' falls as a setting opens")
    cluster = _read_grids(entries, "cluster", (int,), -1, _HIGHEST_CLUSTER)
    cells = next((cells for cells in READINGS if cells == document.get("cells")), None)
    return LookupTables(names, np.array(weights, float), visibility, cluster, cares_most, cells)

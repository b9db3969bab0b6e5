"""How much each attribute matters."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.preference._settings._levels import fold_text
from privnb.preference._settings._reading import Layout

# Unverified: recalled from Srivastava and Geethakumari (2013), not checked against the paper.
_DEFAULTS = {
    "address": 0.85,
    "politics": 0.6833,
    "phone": 0.6,
    "religion": 0.5666,
    "relationship": 0.4166,
    "interests": 0.3,
    "career": 0.2,
    "email": 0.1833,
    "hometown": 0.15,
    "birthday": 0.1166,
    "residence": 0.1166,
}
_UNKNOWN = max(_DEFAULTS.values())


def default_sensitivity() -> pd.Series:
    """List the weights of the eleven usual attributes.

    Only ratios matter. The values are attributed to Srivastava and Geethakumari (2013) but are
    **unverified**: they were not checked against that paper. Set your own where you can.

    Returns
    -------
    Series
        The weight by attribute, as a copy to edit and pass as ``sensitivity=``.

    Examples
    --------
    >>> default_sensitivity().head(2).to_dict()
    {'address': 0.85, 'politics': 0.6833}
    """
    return pd.Series(_DEFAULTS, name="sensitivity").rename_axis("attribute")


def is_weight(value: Any) -> bool:
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return number and 0 <= value <= math.nextafter(math.inf, 0)


def check_sensitivity(sensitivity: Any) -> dict[str, float]:
    if sensitivity is None:
        return {}
    if not isinstance(sensitivity, Mapping | pd.Series):
        raise InputError(
            f"sensitivity must map attributes to weights, not be a {type(sensitivity).__name__}. "
            "Try sensitivity={'phone': 0.9}."
        )
    if unusable := [name for name, weight in sensitivity.items() if not is_weight(weight)]:
        raise InputError(
            f"sensitivity of {list_names(unusable)} must be a finite number of 0 or more."
        )
    given = {str(name): float(weight) for name, weight in sensitivity.items()}
    if len(given) < len(sensitivity):
        raise InputError("sensitivity names an attribute more than once. Give each one weight.")
    return given


def sensitivity_of(layout: Layout, given: Mapping[str, float]) -> tuple[np.ndarray, list[str]]:
    """Give each attribute a weight, and tell what was guessed."""
    names = [str(label) for label in layout.attributes]
    loosely = _DEFAULTS | {fold_text(name): weight for name, weight in given.items()}
    weights = np.array([given.get(name, loosely.get(fold_text(name), np.nan)) for name in names])
    notices = []
    if unknown := [name for name, weight in zip(names, weights, strict=True) if np.isnan(weight)]:
        which = list_names(unknown) if layout.cells else count_of(len(unknown), "attribute")
        notices.append(
            f"No sensitivity is known for {which}, so the highest default, {_UNKNOWN}, was used. "
            "Set it with sensitivity={name: weight}."
        )
    usable = {*map(fold_text, names), *_DEFAULTS}
    if unused := [name for name in given if fold_text(name) not in usable]:
        notices.append(
            f"sensitivity names {list_names(unused)}, which settings lacks; check spelling."
        )
    weights = np.nan_to_num(weights, nan=_UNKNOWN)
    if not weights.any():
        raise InputError(
            "sensitivity is 0 for every attribute. Give at least one a weight above 0."
        )
    return weights, notices

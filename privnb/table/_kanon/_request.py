"""The arguments of a release, checked against column names before any row is read."""

import functools
import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from privnb._checks import (
    check_column,
    check_count,
    check_option,
    check_positive,
    check_seed,
    check_share,
)
from privnb._reporting._notices import list_names
from privnb._reporting._release import CheckedRelease, unwrap_release
from privnb.errors import InputError
from privnb.table._audit._request import check_household
from privnb.table._core._diversity import DISTANCES
from privnb.table._core._guarantee import DIVERSITIES, Guarantee
from privnb.table._core._roles import NamedColumns, check_named
from privnb.table._core._sampling_weights import weight_candidates
from privnb.table._kanon._method import Method
from privnb.table._kanon._methods import METHODS

_LOSSES = ("gcp", "discernibility", "loss")
_OUTPUTS = ("labels", "typed")
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class KanonRequest:
    """``dtypes`` are the input's. ``possible_weights`` may turn out to be sampling weights."""

    named: NamedColumns
    guarantee: Guarantee
    method: Method
    hierarchies: Mapping[Hashable, Any]
    suppress: float
    loss: str
    rng: np.random.Generator
    output: str
    dtypes: Mapping[Hashable, Any]
    possible_weights: Sequence[Hashable]

    @property
    def measure(self) -> str:
        """The loss that is reported. A typed value covers no range: it is near or far."""
        if self.loss == "discernibility":
            return self.loss
        if self.method.name == "cells":
            return "blanked"
        return "distortion" if self.output == "typed" else self.loss

    def weight_type(self, name: Hashable) -> Any:
        """The type of the released weight. Only typed output rounds it to whole numbers."""
        dtype = self.dtypes[name]
        return (
            dtype if dtype.kind in ("iuf" if self.output == "typed" else "f") else np.dtype(float)
        )


def _name_weights(df: Any, named: NamedColumns, weights: Any) -> NamedColumns:
    """Check ``weights=``. An earlier release has its own, unless the column has another role."""
    if weights is False:
        return named
    unnamed = named.not_named(named.person)
    if weights is None:
        own = getattr(df, "weights", None) if isinstance(df, CheckedRelease) else None
        return replace(named, weights=own) if own in unnamed else named
    weights = check_column(unwrap_release(df), weights, "weights")
    if weights not in unnamed:
        roles = {"qi": named.qi, "sensitive": named.sensitive, "keep": named.keep}
        roles["household"] = named.design
        role = next((role for role, names in roles.items() if weights in names), "person")
        raise InputError(
            f"{list_names([weights])} cannot be in both weights and {role}, as a weight is "
            f"released as its class's mean. Take it out of {role}=."
        )
    return replace(named, weights=weights)


def _name_household(df: Any, named: NamedColumns, household: Any) -> NamedColumns:
    """Check ``household=``. An earlier release has its own, unless the column has another role."""
    frame, unnamed = unwrap_release(df), named.not_named(named.person)
    if household is None:
        own = getattr(df, "household", None) if isinstance(df, CheckedRelease) else None
        return replace(named, household=own) if own in unnamed else named
    household = check_household(frame, named, household)
    if household not in named.every:
        raise InputError(
            f"{household!r} is in the index, which no release carries. Make it a column first, "
            "with df.reset_index()."
        )
    if household not in unnamed:
        role = "keep" if household in named.keep else "person"
        raise InputError(
            f"{household!r} cannot be in both household and {role}, as households are released "
            f"under new numbers. Take it out of {role}=."
        )
    return replace(named, household=household)


def check_request(
    df: pd.DataFrame | CheckedRelease[Any],
    k: int,
    qi: Any = None,
    *,
    sensitive: Any = None,
    keep: Any = None,
    person: Hashable | None = None,
    l: int | None = None,
    t: float | None = None,
    method: str = "mondrian",
    output: str = "labels",
    weights: Hashable | None = None,
    household: Hashable | None = None,
    hierarchies: Mapping[Hashable, Any] | None = None,
    suppress: float = 0.0,
    loss: str = "gcp",
    seed: int | None = None,
    diversity: str = "distinct",
    c: float | None = None,
    distance: str = "auto",
) -> KanonRequest:
    """Check the arguments of ``anonymize`` and ``kanon``, whose signature this is."""
    frame = unwrap_release(df)
    named = _name_household(df, check_named(frame, qi, sensitive, person, keep), household)
    named = _name_weights(df, named, weights)
    guarantee = Guarantee(
        check_count(k, "k"),
        None if l is None else check_count(l, "l"),
        check_option(diversity, "diversity", DIVERSITIES),
        None if c is None else check_positive(c, "c"),
        None if t is None else check_share(t, "t"),
        check_option(distance, "distance", DISTANCES),
    )
    if guarantee.reads_values and not named.sensitive:
        raise InputError("l and t protect a sensitive column. Name it with sensitive=.")
    if l is None and diversity != "distinct":
        raise InputError(f"diversity={diversity!r} says how l is measured. Give l as well: l=2.")
    if (c is None) == (diversity == "recursive"):
        raise InputError(
            "c and diversity='recursive' go together. Pass both, as in "
            "l=2, diversity='recursive', c=3, or neither."
        )
    chosen = METHODS[check_option(method, "method", METHODS)]
    output = check_option(output, "output", _OUTPUTS)
    if not isinstance(hierarchies, Mapping | None):
        raise InputError(
            "hierarchies must map each column to its hierarchy, as in hierarchies={'age': table}."
        )
    if hierarchies and chosen.no_hierarchies:
        raise InputError(
            f"method={chosen.name!r} {chosen.no_hierarchies} and has no use for hierarchies. Leave "
            "them out, or use method='mondrian' or 'lattice'."
        )
    return KanonRequest(
        named,
        guarantee,
        chosen,
        {check_column(frame, name, "hierarchies"): h for name, h in (hierarchies or {}).items()},
        check_share(suppress, "suppress"),
        check_option(loss, "loss", _LOSSES),
        check_seed(seed),
        "labels" if chosen.name == "cells" else output,  # its cells are true or blank either way
        dict(zip(frame.columns, frame.dtypes, strict=True)),
        [] if weights is False else weight_candidates(named, frame.dtypes),
    )


def with_arguments_of(
    check: Callable[_Arguments, KanonRequest],
) -> Callable[[Callable[..., _Result]], Callable[_Arguments, _Result]]:
    """Give a function the signature of ``check``, to which it passes its arguments."""

    def decorate(function: Callable[..., _Result]) -> Callable[_Arguments, _Result]:
        returns = function.__annotations__["return"]
        signature = inspect.signature(check).replace(return_annotation=returns)

        @functools.wraps(function)
        def call(*arguments: Any, **options: Any) -> _Result:
            try:
                signature.bind(*arguments, **options)
            except TypeError as error:  # or it would name ``check``, which nobody called
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(*arguments, **options)

        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate

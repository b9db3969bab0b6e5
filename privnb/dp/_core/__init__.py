"""Noise, accounting, the budget and contribution bounds. It imports nothing from the rest of dp.

Other areas may use the names listed here, beside the public ones of `privnb.dp`.
"""

from privnb.dp._core._accounting import Cost, gaussian_cost, pure_cost
from privnb.dp._core._budget import Budget, charge, check_budget
from privnb.dp._core._contributions import bound_contributions
from privnb.dp._core._noise import (
    bernoulli,
    discrete_laplace,
    sqrt_rounded_up,
    uniform,
    usable_scale,
)
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._core._randomizers import CategoryRandomizer, NumberRandomizer, divide_eps

__all__ = [
    "Budget",
    "CategoryRandomizer",
    "Cost",
    "NumberRandomizer",
    "PrivacyUnit",
    "bernoulli",
    "bound_contributions",
    "charge",
    "check_budget",
    "discrete_laplace",
    "divide_eps",
    "gaussian_cost",
    "pure_cost",
    "sqrt_rounded_up",
    "uniform",
    "usable_scale",
]

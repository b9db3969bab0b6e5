"""How many people are unique in a population, estimated from the class sizes of a sample.

The choice between the two estimators follows Dankar et al. (2012), "Estimating the
re-identification risk of clinical data sets".
"""

import math

import numpy as np
import pandas as pd


def zayatz(size: np.ndarray, classes: np.ndarray, population: int) -> float:
    """Scale up the sample's uniques by the chance that one is unique in the population too."""
    from scipy.special import gammaln

    sample = int(size @ classes)
    possible = size <= population - sample + 1
    size, classes = size[possible], classes[possible]
    # The hypergeometric chance that exactly one member of a class is drawn, up to a constant.
    log_chance = (
        np.log(size) + gammaln(population - size + 1) - gammaln(population - size - sample + 2)
    )
    chances = classes * np.exp(log_chance - log_chance[0])
    return float(classes[0] * chances[0] / chances.sum() * population / sample)


def _log_product(least: float, step: float, count: int) -> float:
    """The log of ``least * (least + step) * ...``, with ``count`` factors."""
    from scipy.special import betaln, gammaln

    step = max(step, 1e-12)
    return float(count * math.log(step) + gammaln(count) - betaln(least / step, count))


def _fit_theta(size: np.ndarray, classes: np.ndarray, alpha: float) -> tuple[float, float]:
    """The likeliest theta for this alpha, and its negative log likelihood."""
    from scipy.optimize import minimize_scalar
    from scipy.special import gammaln

    sample, count = int(size @ classes), int(classes.sum())
    # The i-th new class has the weight theta + i * alpha, and the least of those must be above 0.
    floor = -min(alpha, alpha * (count - 1))

    def misfit(log_least: float) -> float:
        least = math.exp(log_least)
        new_classes = _log_product(least, abs(alpha), count - 1)
        return _log_product(floor + least + 1, 1, sample - 1) - new_classes

    bounds = (-10, 2 * math.log(sample) + 10)
    fit = minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-8})
    growth = classes @ (gammaln(size - alpha) - gammaln(1 - alpha))
    return floor + math.exp(fit.x), float(fit.fun - growth)


def _expected_uniques(theta: float, alpha: float, population: int) -> float:
    from scipy.special import gammaln

    if alpha >= 0:  # Hoshino's (2001) limit for a large population, which errs upwards
        return float(math.exp(gammaln(theta + 1) - gammaln(theta + alpha)) * population**alpha)
    # Below 0, theta may be far above the population, where that limit does not hold.
    others = population - 1
    alone = _log_product(theta + alpha, 1, others) - _log_product(theta + 1, 1, others)
    return population * math.exp(alone)


def pitman(size: np.ndarray, classes: np.ndarray, population: int) -> float:
    """Fit Pitman's sampling formula by maximum likelihood. NaN if there is nothing to fit.

    Alpha may be negative, which describes a limited number of classes of much the same size.
    """
    from scipy.optimize import minimize_scalar

    if classes.sum() in (1, size @ classes):
        return math.nan
    fit = minimize_scalar(
        lambda free: _fit_theta(size, classes, -math.expm1(free))[1],
        bounds=(-8, 6),
        options={"xatol": 1e-7},
    )
    alpha = -math.expm1(fit.x)
    return _expected_uniques(_fit_theta(size, classes, alpha)[0], alpha, population)


def most_population_uniques(by_size: pd.Series, population: int) -> float:
    """An upper 97.5% confidence limit for a random sample, which fits no model.

    Whoever is unique in the population is unique in the sample too, if drawn.
    """
    from scipy.special import gammaincinv

    sample, uniques = int(by_size.index.to_numpy() @ by_size.to_numpy()), int(by_size.get(1, 0))
    share = min(gammaincinv(uniques + 1, 0.975) / sample, 1)
    return float(uniques + share * max(population - sample, 0))


def population_uniques(by_size: pd.Series, population: int) -> tuple[float, str]:
    """The estimate and its estimator's name, from the number of classes of each size, in order.

    Pitman's suits samples of a tenth or less.
    """
    size, classes = by_size.index.to_numpy(), by_size.to_numpy()
    sample = int(size @ classes)
    population = max(population, sample)  # a person with rows in two classes is in both sizes
    if size[0] > 1:
        return 0.0, "no sample uniques"
    if 10 * sample <= population:
        estimate = pitman(size, classes, population)
        if 0 <= estimate <= population:
            return estimate, "Pitman"
    return zayatz(size, classes, population), "Zayatz"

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


def pitman(size: np.ndarray, classes: np.ndarray, population: int) -> float:
    """Fit Pitman's sampling formula by maximum likelihood. NaN if the fit fails."""
    from scipy.optimize import minimize
    from scipy.special import expit, gammaln

    sample, count = int(size @ classes), int(classes.sum())

    def misfit(free: np.ndarray) -> float:
        theta, alpha = math.exp(free[0]), expit(free[1])
        new_classes = (count - 1) * math.log(alpha) + gammaln(theta / alpha + count)
        new_classes -= gammaln(theta / alpha + 1)
        growth = classes @ (gammaln(size - alpha) - gammaln(1 - alpha))
        return float(gammaln(theta + sample) - gammaln(theta + 1) - new_classes - growth)

    if count in (1, sample):
        return math.nan
    fit = minimize(
        misfit,
        [math.log(count / 2), 0.1],
        method="Nelder-Mead",
        bounds=[(-10, math.log(sample) + 10), (-8, 8)],
        options={"xatol": 1e-6, "fatol": 1e-6, "maxiter": 2000},
    )
    theta, alpha = math.exp(fit.x[0]), expit(fit.x[1])
    estimate = math.exp(gammaln(theta + 1) - gammaln(theta + alpha)) * population**alpha
    return float(estimate) if fit.success else math.nan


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

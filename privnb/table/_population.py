"""How many people are unique in a population, estimated from the class sizes of a sample.

The choice between the two estimators follows Dankar et al. (2012), "Estimating the
re-identification risk of clinical data sets".
"""

import math

import numpy as np


def zayatz(sizes: np.ndarray, population: int) -> float:
    """Scale up the sample's uniques by the chance that one is unique in the population too."""
    from scipy.special import gammaln

    sample = int(sizes.sum())
    size, classes = np.unique(sizes[sizes <= population - sample + 1], return_counts=True)
    # The hypergeometric chance that exactly one member of a class is drawn, up to a constant.
    log_chance = (
        np.log(size) + gammaln(population - size + 1) - gammaln(population - size - sample + 2)
    )
    chances = classes * np.exp(log_chance - log_chance[0])
    return float(classes[0] * chances[0] / chances.sum() * population / sample)


def pitman(sizes: np.ndarray, population: int) -> float:
    """Fit Pitman's sampling formula by maximum likelihood. NaN if the fit fails."""
    from scipy.optimize import minimize
    from scipy.special import expit, gammaln

    sample, count = int(sizes.sum()), len(sizes)
    size, classes = np.unique(sizes, return_counts=True)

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


def population_uniques(sizes: np.ndarray, population: int) -> tuple[float, str]:
    """The estimate, and the estimator's name. Pitman's suits samples of a tenth or less."""
    sample = int(sizes.sum())
    population = max(population, sample)  # a person with rows in two classes is in both sizes
    if not (sizes == 1).any():
        return 0.0, "no sample uniques"
    if 10 * sample <= population and 0 <= (estimate := pitman(sizes, population)) <= population:
        return estimate, "Pitman"
    return zayatz(sizes, population), "Zayatz"

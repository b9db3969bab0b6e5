"""The attacks: a model's signals for each row, weighed against those of shadow models.

``shadows`` has a row for each shadow model and a column for each row of data, and ``inside`` says
which of those the model was fitted to. Nothing here knows who the real members are.
"""

import numpy as np

from privnb._data._codes import positions_by_group

ATTACKS = ("likelihood ratio", "likelihood ratio", "calibrated loss", "calibrated loss, by class")
_PRIOR_MODELS = 7  # so that a variance from eight models is shrunk halfway to the mean


def _mean_where(shadows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    count = chosen.sum(axis=0)
    mean = (shadows * chosen).sum(axis=0) / np.maximum(count, 1)
    return np.where(count > 0, mean, shadows.mean(axis=0))


def _log_density(signal: np.ndarray, shadows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Under a Gaussian fitted, for each row, to the chosen models."""
    mean, freedom = _mean_where(shadows, chosen), np.maximum(chosen.sum(axis=0) - 1, 0)
    squares = ((shadows - mean) ** 2 * chosen).sum(axis=0)
    typical = squares.sum() / max(freedom.sum(), 1) + 1e-6 * shadows.var() + 1e-12
    variance = (squares + _PRIOR_MODELS * typical) / (freedom + _PRIOR_MODELS)
    return -((signal - mean) ** 2 / variance + np.log(variance)) / 2


def _on_shadows_scale(signal: np.ndarray, shadows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Within each class, replace the signal by the one that has the same rank in the shadows."""
    matched = np.empty(len(signal))
    for rows in positions_by_group(classes):
        ties = np.unique(signal[rows], return_inverse=True)[1]
        by_rank = np.sort(shadows[:, rows], axis=1).mean(axis=0)
        matched[rows] = (np.bincount(np.sort(ties), by_rank) / np.bincount(ties))[ties]
    return matched


def attack_scores(
    signals: np.ndarray, shadows: np.ndarray, inside: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Each of ``ATTACKS``' score for each row, higher for a likelier member.

    The first two are from Carlini et al. (2022). The third suits smooth models, which one row
    moves little. The last survives a model that favours some classes more than its shadows do, as
    one that was fitted with weights does.
    """
    ratios = [
        _log_density(signal, others, inside) - _log_density(signal, others, ~inside)
        for signal, others in zip(signals[:2], shadows[:2], strict=True)
    ]
    usual = (_mean_where(shadows[2], inside) + _mean_where(shadows[2], ~inside)) / 2
    matched = _on_shadows_scale(signals[2], shadows[2], classes)
    return np.array([*ratios, signals[2] - usual, matched - usual])


def likeness_to_training_rows(
    signal: np.ndarray, shadows: np.ndarray, inside: np.ndarray, rows: np.ndarray
) -> float:
    """0 if the model fits ``rows`` as shadows fit unseen rows, and 1 if as they fit their own."""
    seen, unseen = (_mean_where(shadows, chosen)[rows].mean() for chosen in (inside, ~inside))
    return float((signal[rows].mean() - unseen) / (seen - unseen)) if seen > unseen else 0.0

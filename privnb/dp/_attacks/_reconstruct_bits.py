"""Recover a secret yes-or-no column from counts over subsets of the people."""

from typing import Any

import numpy as np

from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.dp._attacks._arrays import finite_array
from privnb.errors import InputError


def reconstruct_bits(queries: Any, answers: Any) -> np.ndarray:
    """Guess each person's secret bit from answers to "how many of these people have it?".

    With a few times more random questions than people, noise must be near the square root of their
    number to stop it. See Dinur and Nissim (2003), "Revealing information while preserving
    privacy".

    Parameters
    ----------
    queries : a row for each question and a column for each person: 1 if it covers them, else 0.
    answers : one for each question. They may be noisy.

    Returns
    -------
    A bit for each person: the least-squares fit between 0 and 1, rounded. Someone whom no question
    covers gets the commoner value. The guess comes with no proof: compare it with the truth.

    Examples
    --------
    >>> reconstruct_bits([[1, 1, 0], [0, 1, 1], [1, 0, 1]], [1.2, 0.9, 2.1])
    array([1, 0, 1])
    """
    from scipy import optimize, sparse

    if sparse.issparse(queries):
        matrix = sparse.csr_array(queries, dtype=float)
        entries = matrix.data
    else:
        matrix = entries = finite_array(queries, "queries", dimensions=2)
    totals = finite_array(answers, "answers", dimensions=1)
    if not ((entries == 0) | (entries == 1)).all():
        raise InputError("queries must hold only 0 and 1: whether a question covers a person.")
    questions, people = matrix.shape
    if len(totals) != questions:
        raise InputError(
            f"queries has {count_of(questions, 'row')} for {count_of(len(totals), 'answer')}. "
            "Give one row for each question and one column for each person."
        )

    # Every question shares the mean row, which would dwarf the rest and slow the descent. So the
    # mean residual is taken out, and put back with a weight like that of any other direction.
    weight = min(1.0, 4 * questions / max(matrix.sum(), 1.0))

    def misfit(bits: np.ndarray) -> tuple[float, np.ndarray]:
        residual = matrix @ bits - totals
        weighted = residual - (1 - weight) * residual.mean()
        return residual @ weighted / 2, matrix.T @ weighted

    start = np.full(people, np.clip(totals.sum() / max(matrix.sum(), 1.0), 0, 1))
    with Progress("Reconstructing") as progress:
        fit = optimize.minimize(
            misfit,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(0, 1),
            callback=lambda _: progress.advance(),
            options={"maxiter": 5000, "ftol": 1e-11},
        )
    return (fit.x > 0.5).astype(np.int64)

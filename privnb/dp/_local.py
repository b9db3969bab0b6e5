"""The local model: each person randomises their own answer, so nobody has to be trusted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from privnb._checks import check_option, check_positive, check_share
from privnb._reporting._progress import Progress
from privnb.dp._core._noise import bernoulli, uniform
from privnb.dp._core._randomizers import (
    SIDES,
    biased_coins,
    randomize_codes,
    response_rates,
    truthful_sides,
)
from privnb.dp._core._tokens import category_index, is_collection, positions_in
from privnb.errors import InputError

_PRIME = 2**31 - 1
_MOST_BUCKETS = 2**16
_MOST_UNARY = 64
_MOST_BITS = 2**31
_BLOCK = 2**16


class FrequencyOracle(ABC):
    """A way for people to randomise their own category, and for a collector to count them.

    Made by ``frequency_oracle``. A report supports the sender's own category with chance ``p``,
    and any one other with chance ``q``.
    """

    protocol: ClassVar[str]

    def __init__(self, eps: float, categories: pd.Index) -> None:
        self.eps = eps
        self.categories = categories
        self.p, self.q = self._chances()
        if self.p - self.q < 1e-12:
            raise InputError(f"At eps={eps:g} the reports would say nothing at all. Raise eps.")

    def __repr__(self) -> str:
        return (
            f"<FrequencyOracle: {self.protocol} over {len(self.categories):,} categories, "
            f"eps={self.eps:.4g}, p={self.p:.4g}, q={self.q:.4g}>"
        )

    @abstractmethod
    def _chances(self) -> tuple[float, float]:
        """``p`` and ``q``, as the rounded coins give them."""

    @abstractmethod
    def _reports(self, codes: np.ndarray) -> np.ndarray:
        """One report for each position in ``categories``."""

    @abstractmethod
    def _support(self, reports: Any) -> tuple[np.ndarray, int]:
        """How many reports support each category, and how many reports there are."""

    def _codes(self, values: Any, name: str) -> np.ndarray:
        if not is_collection(values):
            raise InputError(f"{name} must be a list or a column, with one entry for each person.")
        codes = positions_in(self.categories, values)
        if (codes < 0).any():
            raise InputError(
                f"Some {name} are not among the {len(self.categories):,} categories. List every "
                "possible answer, with None if one may be missing, or map the rest to 'other'."
            )
        return codes

    def _matrix(self, reports: Any, below: list[int]) -> np.ndarray:
        """Reports as rows of whole numbers, each column from 0 and under its limit."""
        try:
            matrix = np.asarray(reports if len(reports) else np.empty((0, len(below)), int))
            if matrix.dtype == object:
                matrix = np.array(matrix.tolist())
        except (TypeError, ValueError):
            matrix = np.empty(0)
        fits = matrix.shape[1:] == (len(below),) and matrix.dtype.kind in "biu"
        if not fits or matrix.min(initial=0) < 0 or (matrix.max(axis=0, initial=0) >= below).any():
            raise InputError(
                f"These are not reports of this {self.protocol} oracle, which are rows of "
                f"{len(below):,} integers. Use the eps, categories and protocol that made them."
            )
        return matrix

    def randomize(self, values: Any) -> np.ndarray:
        """One report for each of ``values``, in order, each eps-private on its own.

        A report is a category for ``grr``, a row of bits for ``oue``, and a row of three integers
        for ``olh``. A value outside ``categories`` is an error. Every call draws new noise, so
        someone who reports twice spends eps twice.
        """
        return self._reports(self._codes(values, "values"))

    def variance(self, people: Any, count: Any = 0) -> Any:
        """The variance of the estimate of a category that ``count`` of ``people`` hold."""
        p, q = self.p, self.q
        return (count * p * (1 - p) + (people - count) * q * (1 - q)) / (p - q) ** 2

    def estimate(self, reports: Any, *, confidence: float = 0.95) -> pd.DataFrame:
        """How many people hold each category: ``estimate``, ``low`` and ``high``.

        Estimates are unbiased, so they can be negative. The interval covers the noise and not
        the choice of people; it is a normal approximation, rough for a few dozen reports.
        """
        confidence = check_share(confidence, "confidence", zero=False, one=False)
        support, people = self._support(reports)
        estimate = (support - people * self.q) / (self.p - self.q)
        spread = np.sqrt(self.variance(people, np.clip(estimate, 0, people)))
        # Support comes in whole reports. Without that half step, rare categories are covered less.
        half_step = 0.5 / (self.p - self.q)
        margin = NormalDist().inv_cdf((1 + confidence) / 2) * spread + half_step
        return pd.DataFrame(
            {"estimate": estimate, "low": estimate - margin, "high": estimate + margin},
            index=self.categories.rename("category"),
        )


class _DirectEncoding(FrequencyOracle):
    protocol = "grr"

    def _chances(self) -> tuple[float, float]:
        return response_rates(self.eps, len(self.categories))

    def _reports(self, codes: np.ndarray) -> np.ndarray:
        # Spelt as in `categories`: a truthful 1.0 among random 1s would stand out.
        return self.categories.to_numpy()[randomize_codes(codes, len(self.categories), self.eps)]

    def _support(self, reports: Any) -> tuple[np.ndarray, int]:
        codes = self._codes(reports, "reports")
        return np.bincount(codes, minlength=len(self.categories)), len(codes)


class _UnaryEncoding(FrequencyOracle):
    protocol = "oue"

    def _stray_sides(self) -> int:
        return (SIDES - truthful_sides(self.eps, 2) + 1) // 2

    def _chances(self) -> tuple[float, float]:
        return 0.5, self._stray_sides() / SIDES

    def _reports(self, codes: np.ndarray) -> np.ndarray:
        if len(codes) * len(self.categories) > _MOST_BITS:
            raise InputError(
                "These reports would take over 2 GB. Use protocol='olh', which is as accurate, or "
                "randomise fewer people at a time."
            )
        bits = np.empty((len(codes), len(self.categories)), dtype=np.uint8)
        flat, sides = bits.reshape(-1), self._stray_sides()
        with Progress("Randomising", total=flat.size) as progress:
            for start in range(0, flat.size, 4 * _BLOCK):
                block = flat[start : start + 4 * _BLOCK]
                block[:] = biased_coins(sides, block.size)
                progress.advance(block.size)
        bits[np.arange(len(codes)), codes] = bernoulli(1, 2, len(codes))
        return bits

    def _support(self, reports: Any) -> tuple[np.ndarray, int]:
        bits = self._matrix(reports, below=[2] * len(self.categories))
        return bits.sum(axis=0, dtype=np.int64), len(bits)


class _LocalHashing(FrequencyOracle):
    protocol = "olh"

    @property
    def _buckets(self) -> int:
        return min(round(math.exp(min(self.eps, 100))) + 1, _MOST_BUCKETS)

    def _chances(self) -> tuple[float, float]:
        return response_rates(self.eps, self._buckets)[0], 1 / self._buckets

    def _reports(self, codes: np.ndarray) -> np.ndarray:
        slope, offset = uniform(_PRIME, len(codes)), uniform(_PRIME, len(codes))
        bucket = (slope * codes + offset) % _PRIME % self._buckets
        return np.column_stack([slope, offset, randomize_codes(bucket, self._buckets, self.eps)])

    def _support(self, reports: Any) -> tuple[np.ndarray, int]:
        rows = self._matrix(reports, below=[_PRIME, _PRIME, self._buckets])
        support = np.zeros(len(self.categories), dtype=np.int64)
        prime, buckets = np.uint32(_PRIME), np.uint32(self._buckets)
        with Progress("Counting reports", total=len(rows) * len(support)) as progress:
            for start in range(0, len(rows), _BLOCK):
                slope, hashed, bucket = rows[start : start + _BLOCK].T.astype(np.uint32, order="C")
                for code in range(len(support)):
                    # numpy divides by a constant much faster than it takes a remainder.
                    hits = hashed // buckets * buckets + bucket == hashed
                    support[code] += np.count_nonzero(hits)
                    hashed += slope
                    np.minimum(hashed, hashed - prime, out=hashed)  # wraps if below the prime
                    progress.advance(len(bucket))
        return support, len(rows)


_PROTOCOLS = {kind.protocol: kind for kind in (_DirectEncoding, _UnaryEncoding, _LocalHashing)}


def frequency_oracle(
    eps: float, categories: Iterable[Any], protocol: str = "auto"
) -> FrequencyOracle:
    """Count categories from reports that each person has randomised alone.

    Under local differential privacy, any report is at most ``e^eps`` times likelier from one value
    than from another. That hides each person's value, not the fact that they reported. See Wang,
    Blocki, Li and Jha (2017), "Locally differentially private protocols for frequency estimation".

    Parameters
    ----------
    eps, categories : the cost of one report, and a public list of answers, not read from the data.
    protocol : ``"grr"`` (generalised randomised response, best for few categories), ``"oue"``
        (optimised unary encoding), ``"olh"`` (optimised local hashing: as accurate, with short
        reports) or ``"auto"``.

    Returns
    -------
    A `FrequencyOracle`, to ``randomize`` values and ``estimate`` their counts.

    Examples
    --------
    >>> oracle = frequency_oracle(2.0, ["bus", "car", "foot"])
    >>> reports = oracle.randomize(["bus"] * 70_000 + ["car"] * 30_000)
    >>> oracle.protocol, round(oracle.estimate(reports).loc["bus", "estimate"] / 10_000)
    ('grr', 7)
    """
    eps = check_positive(eps, "eps")
    protocol = check_option(protocol, "protocol", ["auto", *_PROTOCOLS])
    index = category_index(categories, "categories")
    if len(index) < 2:
        raise InputError("categories must list two or more possible answers.")
    if protocol == "auto":
        few = len(index) < 3 * math.exp(min(eps, 100)) + 2
        protocol = "grr" if few else "oue" if len(index) <= _MOST_UNARY else "olh"
    return _PROTOCOLS[protocol](eps, index)


def randomized_response(categories: Iterable[Any] = (False, True)) -> FrequencyOracle:
    """Set up the two-coin survey: on heads tell the truth, on tails let a second coin answer.

    Three answers in four are true, so anyone can deny theirs, at ``eps = ln 3``. See Warner (1965),
    "Randomized response: a survey technique for eliminating evasive answer bias".

    Parameters
    ----------
    categories : the two answers. For more, or for other odds, use `frequency_oracle`.

    Returns
    -------
    A `FrequencyOracle`.

    Examples
    --------
    >>> randomized_response(["no", "yes"])
    <FrequencyOracle: grr over 2 categories, eps=1.099, p=0.75, q=0.25>
    """
    oracle = frequency_oracle(math.log(3), categories, "grr")
    if len(oracle.categories) != 2:
        raise InputError("Two coins choose between two categories. For more, use frequency_oracle.")
    return oracle

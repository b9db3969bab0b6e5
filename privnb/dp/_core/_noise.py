"""Exact noise: integer arithmetic on bytes from the operating system.

No float touches a draw, since the low bits of floating-point noise give away what it was added to
(Mironov 2012). Bytes are read at each use and never buffered, so a fork shares nothing. The method
is that of Canonne, Kamath and Steinke (2020), with each step repeated on the draws still undecided.
"""

import math
import numbers
import os
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from privnb._checks import check_count, check_positive
from privnb._reporting._progress import Progress
from privnb.errors import InputError

LARGEST_SCALE = 2**52
_BLOCK = 2**16
_UNSIGNED = (np.uint8, np.uint16, np.uint32, np.uint64)


def exact(number: Any) -> Fraction:
    """Return a number as it was typed, as a fraction.

    >>> exact(0.1)
    Fraction(1, 10)
    """
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return Fraction(repr(float(number)))


def uniform(bound: int, size: int) -> np.ndarray:
    """``size`` integers from 0 to ``bound - 1``, all equally likely. ``bound`` is at most 2^63."""
    if not 1 <= bound <= 2**63:
        raise OverflowError("A uniform draw needs a bound from 1 to 2^63.")
    if bound == 1:
        return np.zeros(size, np.int64)
    bits = (int(bound) - 1).bit_length()
    kind = np.dtype(next(each for each in _UNSIGNED if bits <= 8 * np.dtype(each).itemsize))
    mask, highest = kind.type(2**bits - 1), kind.type(bound - 1)

    def draw_bits(count: int) -> np.ndarray:
        return np.frombuffer(os.urandom(count * kind.itemsize), kind) & mask

    draws = draw_bits(size)
    redraw = np.flatnonzero(draws > highest)  # a remainder would favour the small values
    while redraw.size:
        draws[redraw] = fresh = draw_bits(redraw.size)
        redraw = redraw[fresh > highest]
    return draws.astype(np.int64)


def bernoulli(numerator: int | np.ndarray, denominator: int, size: int) -> np.ndarray:
    """``size`` coins, true with chance ``numerator / denominator``; one numerator, or one each."""
    return uniform(denominator, size) < numerator


def _bernoulli_exp_of(toss: Callable[[np.ndarray], np.ndarray], size: int) -> np.ndarray:
    """Coins of chance e^-g, from ``toss(positions)``, which gives coins of chance g <= 1."""
    heads = np.ones(size, bool)
    undecided, k = np.arange(size), 1
    while undecided.size:
        undecided = undecided[toss(undecided)]
        if k > 1:
            undecided = undecided[bernoulli(1, k, undecided.size)]
        k += 1
        heads[undecided] = k % 2 == 1
    return heads


def _exp_of_fraction(numerators: np.ndarray, denominator: int) -> np.ndarray:
    return _bernoulli_exp_of(
        lambda at: bernoulli(numerators[at], denominator, at.size), numerators.size
    )


def _exp_of_one(at: np.ndarray) -> np.ndarray:
    return _bernoulli_exp_of(lambda each: np.ones(each.size, bool), at.size)


def _all_heads(toss: Callable[[np.ndarray], np.ndarray], tosses: np.ndarray) -> np.ndarray:
    """For each position, whether ``toss`` comes up heads that many times running."""
    heads = np.ones(tosses.size, bool)
    undecided, done = np.flatnonzero(tosses), 0
    while undecided.size:
        heads[undecided] = outcome = toss(undecided)
        done += 1
        undecided = undecided[outcome & (tosses[undecided] > done)]
    return heads


def bernoulli_exp(numerator: int | np.ndarray, denominator: int, size: int) -> np.ndarray:
    """``size`` coins, true with chance ``exp(-numerator / denominator)``.

    ``numerator`` is one integer or one for each coin, from 0, and may exceed the denominator.
    """
    whole, rest = np.divmod(np.broadcast_to(np.asarray(numerator, np.int64), size), denominator)
    return _exp_of_fraction(rest, denominator) & _all_heads(_exp_of_one, whole)


def usable_scale(scale: Fraction) -> Fraction:
    """The scale that the samplers use: the same, or a hair above if its terms are too long."""
    if not 0 < scale <= LARGEST_SCALE:
        raise InputError("The scale of the noise must be above 0 and at most 2^52. Raise eps.")
    if scale.numerator <= 2**24 and scale.denominator <= 2**40:
        return scale
    magnitude = math.ceil(math.log2(max(scale, Fraction(1, 2**40))))
    denominator = 2 ** min(max(24 - magnitude, 0), 40)
    return Fraction(math.ceil(scale * denominator), denominator)


def sqrt_rounded_up(square: Fraction) -> Fraction:
    """A square root, rounded up by less than one part in 2^60.

    >>> sqrt_rounded_up(Fraction(9, 4))
    Fraction(3, 2)
    """
    product = (square.numerator * square.denominator) << 120
    return Fraction(math.isqrt(product - 1) + 1, square.denominator << 60)


def _try_laplace(scale: Fraction, tries: int) -> np.ndarray:
    """Return the discrete Laplace draws that survive rejection, out of ``tries``."""
    t, s = scale.numerator, scale.denominator
    fine = uniform(t, tries)
    fine = fine[_exp_of_fraction(fine, t)]
    running = np.arange(fine.size)
    while running.size:  # to overflow, this would have to win 2^11 times running
        running = running[_exp_of_one(running)]
        fine[running] += t
    magnitude, negative = fine // s, bernoulli(1, 2, fine.size)
    return np.where(negative, -magnitude, magnitude)[~(negative & (magnitude == 0))]


def _try_gaussian(sigma: Fraction, tries: int) -> np.ndarray:
    """Laplace draws, kept with chance exp(-(|y| - sigma)^2 / 2 sigma^2), in three factors."""
    t, s = sigma.numerator, sigma.denominator
    draws = _try_laplace(sigma, tries)
    whole, rest = np.divmod(np.abs(s * np.abs(draws) - t), t)
    kept = bernoulli_exp(whole * whole, 2, draws.size)
    draws, whole, rest = draws[kept], whole[kept], rest[kept]

    def half_square(at: np.ndarray) -> np.ndarray:
        return (
            bernoulli(rest[at], t, at.size)
            & bernoulli(rest[at], t, at.size)
            & bernoulli(1, 2, at.size)
        )

    cross_term = _all_heads(lambda at: _exp_of_fraction(rest[at], t), whole)
    return draws[cross_term & _bernoulli_exp_of(half_square, draws.size)]


def _sample(
    attempt: Callable[[Fraction, int], np.ndarray], scale: Any, name: str, size: Any
) -> np.ndarray:
    check_positive(scale, name)
    usable = usable_scale(exact(scale))
    sides = size if isinstance(size, tuple) else (size,)
    draws = np.empty([check_count(side, "size", least=0) for side in sides], np.int64)
    flat, filled = draws.reshape(-1), 0
    with Progress("Drawing noise", total=flat.size) as progress:
        while filled < flat.size:
            wanted = flat.size - filled
            found = attempt(usable, min(2 * wanted + 16, _BLOCK))[:wanted]
            flat[filled : filled + found.size] = found
            filled += found.size
            progress.advance(found.size)
    return draws


def discrete_laplace(scale: float | Fraction, size: int | tuple[int, ...]) -> np.ndarray:
    """Draw integers ``y`` with chance proportional to ``exp(-|y| / scale)``, exactly.

    The draws come from the operating system and cannot be seeded; the time taken depends on them.
    See Canonne, Kamath and Steinke (2020), "The discrete Gaussian for differential privacy".

    Parameters
    ----------
    scale : ``u / eps`` gives eps-privacy to an integer that one person moves by at most ``u``. Very
        long terms are rounded up, by less than one part in a million if it is above 10^-6.
    size : the number of draws, or their shape.

    Returns
    -------
    An array of int64.

    Examples
    --------
    >>> noise = discrete_laplace(2, 100_000)
    >>> noise.dtype, round(noise.std())
    (dtype('int64'), 3)
    """
    return _sample(_try_laplace, scale, "scale", size)


def discrete_gaussian(sigma: float | Fraction, size: int | tuple[int, ...]) -> np.ndarray:
    """Draw integers ``y`` with chance proportional to ``exp(-y^2 / (2 sigma^2))``, exactly.

    Parameters
    ----------
    sigma : on integers that one person moves by at most ``u`` in Euclidean norm, it costs
        ``rho = u^2 / (2 sigma^2)`` in zero-concentrated differential privacy.
    size : the number of draws, or their shape.

    Returns
    -------
    An array of int64. The source, the rounding and the paper are those of `discrete_laplace`.

    Examples
    --------
    >>> round(discrete_gaussian(3, 100_000).std())
    3
    """
    return _sample(_try_gaussian, sigma, "sigma", size)

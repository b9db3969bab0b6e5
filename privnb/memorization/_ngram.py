"""A small language model, to watch memorisation happen and to see what stops it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_share
from privnb._data._people import index_levels, person_codes, person_column
from privnb._data._person_name import person_by_name
from privnb._reporting._charts import PROTECTED
from privnb._reporting._notices import count_of
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.dp import Budget, discrete_gaussian, discrete_laplace
from privnb.dp._core import Cost, charge, gaussian_cost, pure_cost, sqrt_rounded_up, usable_scale
from privnb.errors import InputError
from privnb.memorization._ngram_tree import (
    START,
    CountNoise,
    SmoothedLevel,
    count_levels,
    encode,
    smooth_levels,
    surprisal,
)
from privnb.memorization._texts import as_list, check_size, check_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TEXT = "text"
_HIGHEST_ORDER = 16
_DEFAULT_BYTES = 100


@dataclass(frozen=True, eq=False)
class NgramModel(Report):
    """A model of the next byte given those before. Call it on texts, as a scorer.

    ``eps`` and ``delta`` are its guarantee, and ``eps`` is None if it has none. A private model
    holds only noisy counts, so anything computed from it is as private.
    """

    order: int
    eps: float | None
    delta: float
    notices: tuple[str, ...]
    _levels: tuple[SmoothedLevel, ...] = field(repr=False)

    def __call__(self, texts: Any) -> np.ndarray:
        """Each text's log-perplexity: minus the base-2 logarithm of its probability."""
        texts = check_texts(texts)
        symbols, owners = encode(texts)
        return np.bincount(owners, surprisal(self._levels, symbols), len(texts))

    def bits_per_byte(self, texts: Any) -> float:
        """The mean surprise at texts that the model has not seen. Lower is better; 8 is blind."""
        symbols = encode(check_texts(texts))[0]
        if (symbols == START).all():
            raise InputError("texts is empty. Pass some text that the model was not trained on.")
        return float(surprisal(self._levels, symbols)[symbols != START].mean())

    def to_frame(self) -> pd.DataFrame:
        """How many n-grams of each length the model holds."""
        sizes = [len(each.level.keys) for each in self._levels]
        return pd.DataFrame({"ngrams": sizes}, pd.RangeIndex(1, self.order + 1, name="length"))

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "order": self.order,
            "eps": self.eps,
            "delta": self.delta,
            "ngrams": self.to_frame()["ngrams"],
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        held = count_of(int(self.to_frame()["ngrams"].sum()), "n-gram")
        return Summary(
            title="N-gram model",
            headline=f"Exact counts of {held}, which can give the training text away."
            if self.eps is None
            else f"Noisy counts of {held}, private at eps={self.eps:g} and delta={self.delta:g}.",
            exposed=self.eps is None,
            facts={"Longest n-gram": count_of(self.order, "byte")},
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        sizes = self.to_frame()["ngrams"]
        ax.bar(sizes.index, sizes, color=PROTECTED)
        ax.set(title="What the model holds", xlabel="length in bytes", ylabel="n-grams")
        ax.locator_params(integer=True)


def _calibrate_noise(eps: float, delta: float, sensitivity: int) -> tuple[Cost, CountNoise]:
    """Scale noise to how far one person moves the counts in sum; with a delta, each by up to 1."""
    if delta:
        cost = gaussian_cost(eps, delta)
        scale = usable_scale(sqrt_rounded_up(Fraction(sensitivity) / (2 * cost.rho)))
    else:
        cost = pure_cost(eps)
        scale = usable_scale(sensitivity / cost.eps)
    draw = partial(discrete_gaussian if delta else discrete_laplace, scale)
    return cost, CountNoise(draw, float(scale), gaussian=bool(delta))


def _index_key(texts: Any, person: Any) -> Hashable | None:
    """Find the index level that ``person`` names or, left out, that is named like a person."""
    if not isinstance(texts, pd.Series):
        return None
    frame = texts.iloc[:0].to_frame(_TEXT)
    if person is None:
        return person_by_name(frame)
    return person if isinstance(person, str) and person in index_levels(frame) else None


def _encode_authors(person: Any, texts: Any, count: int) -> np.ndarray:
    """Code the author of each text; -1 if there is none."""
    if person is None:
        return np.arange(count)
    labelled = isinstance(person, pd.Series) and isinstance(texts, pd.Series)
    names = as_list(person, "person")
    if len(names) != count or (labelled and not person.index.equals(texts.index)):
        raise InputError("person must name the author of each text, in the same order as texts.")
    return person_codes(pd.Series(names, dtype=object)).astype(np.int64)


def _bound_contributions(
    texts: list[Any], authors: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keep each author's first symbols. Skip what is unusable, as an error would reveal it."""
    usable = np.array([isinstance(text, str) for text in texts], bool) & (authors >= 0)
    symbols, places = encode([texts[place][:most] for place in np.flatnonzero(usable)])
    owners = authors[usable][places]
    allowed = pd.Series(owners).groupby(owners).cumcount().to_numpy() < most
    return symbols[allowed], owners[allowed]


def _train_privately(
    texts: Any, order: int, eps: float, delta: float, person: Any, most: int, budget: Budget | None
) -> NgramModel:
    cost, noise = _calibrate_noise(eps, delta, sensitivity=most * order)
    key = _index_key(texts, person)
    if key is not None:
        person = person_column(texts.to_frame(_TEXT), key)
    person = None if person is False else person
    listed = as_list(texts, "texts")
    authors = _encode_authors(person, texts, len(listed))
    charge(budget, f"ngram of order {order}", cost)
    levels = count_levels(*_bound_contributions(listed, authors, most), order, noise)
    notices = [
        "The guarantee covers one text. If someone wrote several, pass `person=`."
        if person is None
        else "The guarantee covers all of one person's texts; those with no person were left out.",
        f"The model read only the first {count_of(most, 'byte')} that each person wrote, counting "
        "one to open each text. Change that with `max_bytes=`.",
        "A secret that many people wrote is a pattern, and the model may learn it.",
    ]
    if key is not None:
        notices.insert(0, f"Took the index {key!r} as the person; `person=False` turns that off.")
    if len(levels[0].keys) <= 1:
        notices.append("Noise drowned the counts. Use more text, a delta, or a larger eps.")
    return NgramModel(order, float(eps), delta, tuple(notices), smooth_levels(levels, noise.scale))


def ngram(
    texts: Any,
    order: int = 5,
    *,
    eps: float | None = None,
    delta: float = 0.0,
    person: Any = None,
    max_bytes: int | None = None,
    budget: Budget | None = None,
) -> NgramModel:
    """Train a language model that predicts each byte from the ``order - 1`` before it.

    With ``eps``, the whole model is differentially private for one person added or removed,
    including which n-grams it holds. Every possible extension of a kept n-gram gets exact noise,
    whether or not anyone wrote it, and only large noisy counts are kept. A secret that many
    people share is not protected. The code has had no outside review and does not hide its timing.

    Parameters
    ----------
    texts
        A list or Series of strings. A private model silently skips any other value.
    order
        The longest n-gram, in bytes, up to 16.
    eps, delta, budget
        The cost of the call, and the budget that pays it. A ``delta`` brings Gaussian noise in
        place of Laplace, counts an n-gram once for each person, and needs far less text.
    person
        The author of each text, or a level of their index. Left out, it is a level named like a
        person's key; with none, or with False, every text is taken to be another person's.
    max_bytes
        How much of each person's text counts; 100 if left out. The noise grows with it.

    Returns
    -------
    NgramModel
        A scorer: call it on texts for their log-perplexities.

    Examples
    --------
    >>> model = ngram(["the cat sat", "the cat ran"])
    >>> seen, unseen = model(["the cat", "the act"])
    >>> bool(seen < unseen)
    True

    References
    ----------
    Witten and Bell (1991), "The zero-frequency problem". Chen, Acs and Castelluccia (2012),
    "Differentially private sequential data publication via variable-length n-grams".
    """
    order = check_size(order, "order", _HIGHEST_ORDER, fix="Try order=5.")
    delta = check_share(delta, "delta", one=False)
    if eps is not None:
        most = check_count(_DEFAULT_BYTES if max_bytes is None else max_bytes, "max_bytes")
        return _train_privately(texts, order, eps, delta, person, most, budget)
    if delta or any(argument is not None for argument in (person, max_bytes, budget)):
        raise InputError(
            "delta, person, max_bytes and budget are for a private model, and without eps this "
            "one would not be. Pass eps=, or leave them out."
        )
    symbols, owners = encode(check_texts(texts))
    if (symbols == START).all():
        raise InputError("texts is empty. Pass some text to train on.")
    levels = count_levels(symbols, owners, order, None)
    return NgramModel(order, None, 0.0, (), smooth_levels(levels, 0))

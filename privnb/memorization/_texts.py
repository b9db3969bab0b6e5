"""Making canaries, planting them in training text, and taking repeats out of it."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_seed
from privnb._dask._partitions import is_partitioned
from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.memorization._template import Template, parse_template

MOST_TEXTS = 10_000_000


def as_list(values: Any, name: str) -> list[Any]:
    """Turn a Series or other iterable into a list. Only its type can make this fail."""
    not_a_column = str | bytes | os.PathLike | Mapping | pd.DataFrame
    iterable = isinstance(values, Iterable) and getattr(values, "ndim", 1) == 1
    if isinstance(values, not_a_column) or is_partitioned(values) or not iterable:
        raise InputError(
            f"{name} must be a list or a pandas Series, not a {type(values).__name__}. "
            "Pass one column of a table, or the .splitlines() of a long text."
        )
    return list(values)


def check_texts(texts: Any, name: str = "texts") -> list[str]:
    found = as_list(texts, name)
    if others := sum(not isinstance(text, str) for text in found):
        raise InputError(
            f"{name} has {count_of(others, 'value')} other than text. "
            "Drop the missing ones, and convert the rest with str."
        )
    return [str(text) for text in found]


def check_secrets(secrets: Any, name: str, template: Template | None = None) -> list[str]:
    """Check one secret or several, and return a list."""
    found = check_texts([secrets] if isinstance(secrets, str) else secrets, name)
    if template is not None and (mismatches := template.count_mismatches(found)):
        raise InputError(
            f"{name} has {count_of(mismatches, 'text')} that the template cannot make. Pass whole "
            "texts, as canaries(template, n) gives them, and not only what fills the holes."
        )
    return found


def check_size(value: Any, name: str, most: int = MOST_TEXTS, fix: str = "Ask for fewer.") -> int:
    """Check a count that memory limits."""
    count = check_count(value, name)
    if count > most:
        raise InputError(f"{name} is above the limit of {most:,}. {fix}")
    return count


def canaries(template: str, n: int, *, seed: int | None = None) -> list[str]:
    """Make ``n`` different canaries: invented secrets to plant in training text.

    Because a canary is random, a model can prefer it to the other fillings only by having seen
    it. Do not use these as real passwords. See Carlini et al. (2019), "The secret sharer".

    Parameters
    ----------
    template
        Text with holes, each a kind and a length. The kinds are ``digits``, ``letters`` (a to z),
        ``capitals``, ``hex`` and ``alphanumeric``. Write ``{{`` and ``}}`` for braces.
    n, seed
        How many to make, and a seed to make the same again.

    Returns
    -------
    list of str
        Whole texts, with the holes filled uniformly at random.

    Examples
    --------
    >>> made = canaries("my code is {digits:6}", 3, seed=1)
    >>> len(set(made)), made[0][:11], made[0][11:].isdigit()
    (3, 'my code is ', True)
    """
    space, n = parse_template(template), check_size(n, "n")
    if n > space.size:
        raise InputError(
            f"The template makes only {count_of(space.size, 'different text')}, fewer than n={n}. "
            f"Lengthen a hole, or use n={space.size} or less."
        )
    return space.sample(n, check_seed(seed))


def plant(texts: Any, secrets: Any, repeats: Any = 1, *, seed: int | None = None) -> list[str]:
    """Insert each secret among the training texts ``repeats`` times, at random places.

    Parameters
    ----------
    texts, secrets
        Lists or Series of strings.
    repeats
        One number, or one for each secret.
    seed
        Repeats the choice of places.

    Returns
    -------
    list of str
        The texts in their order, with each copy as a text of its own between them.

    Examples
    --------
    >>> sorted(plant(["hello", "bye"], ["pin 12", "pin 34"], repeats=[2, 1]))
    ['bye', 'hello', 'pin 12', 'pin 12', 'pin 34']
    """
    texts, secrets, rng = check_texts(texts), check_secrets(secrets, "secrets"), check_seed(seed)
    given = (
        as_list(repeats, "repeats") if isinstance(repeats, Iterable) else [repeats] * len(secrets)
    )
    counts = [check_count(count, "repeats", least=0) for count in given]
    if len(counts) != len(secrets):
        raise InputError(f"repeats must be one number, or {len(secrets):,}: one for each secret.")
    if sum(counts) > MOST_TEXTS:
        raise InputError(f"repeats adds up to more than {MOST_TEXTS:,} copies. Plant fewer.")
    copies = iter(rng.permutation(np.arange(len(secrets)).repeat(counts)))
    originals = iter(texts)
    is_copy = rng.permutation(len(texts) + sum(counts)) < sum(counts)
    return [secrets[next(copies)] if copy else next(originals) for copy in is_copy]


def deduplicate(texts: Any) -> list[str]:
    """Keep the first of each set of texts that differ only in case, spacing or Unicode form.

    Models memorise most what they see most often (Kandpal, Wallace and Raffel 2022), so this is a
    cheap defence. It guarantees nothing: one copy stays, and a secret that recurs inside
    different texts stays in all of them.

    Parameters
    ----------
    texts
        A list or Series of strings.

    Returns
    -------
    list of str
        The texts that are kept, unchanged and in their order.

    Examples
    --------
    >>> deduplicate(["My pin is 12", "hello", "my  PIN is 12 "])
    ['My pin is 12', 'hello']
    """
    firsts: dict[str, str] = {}
    for text in check_texts(texts):
        firsts.setdefault(" ".join(unicodedata.normalize("NFKC", text).casefold().split()), text)
    return list(firsts.values())

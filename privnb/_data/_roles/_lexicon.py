"""Word lists from Faker, loaded on first use: names, places, jobs and ordinary words."""

import functools
import importlib
import pkgutil
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from privnb._data._column_names import without_accents

_LETTERS = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)?")
_LANGUAGES = ("en_US", "de_DE", "es_ES", "fr_FR", "zh_CN")  # in which countries are known
# What tables' categories are made of, beyond a list of everyday words.
_CATEGORY_WORDS = (
    "yes no none na nil nan null unknown other others missing refused declined pending true false "
    "male female man men woman women boy girl asian hispanic latino latina native indian caucasian "
    "african american european married divorced widowed widow separated single mild moderate "
    "severe normal abnormal placebo control low medium high urban rural suburban north south east "
    "west northern southern eastern western northeast northwest southeast southwest midwest "
    "central spring summer autumn fall winter january february march april may june july august "
    "september october november december jan feb mar apr jun jul aug sep sept oct nov dec monday "
    "tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun blond blonde "
    "hazel auburn bachelor bachelors master masters junior senior christian catholic muslim hindu "
    "english french german spanish chinese dutch irish alpha beta gamma delta bronze platinum "
    "premium applicable given provided stated recorded ok agree disagree neutral"
)


@dataclass(frozen=True)
class Lexicon:
    """Words are in lower case, without accents. Places and jobs are whole phrases."""

    given_names: frozenset[str]
    surnames: frozenset[str]
    ordinary: frozenset[str]
    places: frozenset[str]
    jobs: frozenset[str]


def tokens(text: str) -> list[str]:
    """The words of a cell, as it spells them.

    >>> tokens("O'Neil-Díaz, Ann2")
    ["O'Neil", 'Díaz', 'Ann']
    """
    return _LETTERS.findall(text)


def fold_word(word: str) -> str:
    return (word if word.isascii() or ord(word[0]) > 0x2FF else without_accents(word)).lower()


def phrase(text: str) -> str:
    return " ".join(map(fold_word, tokens(text)))


def _provider(path: str) -> Any:
    return importlib.import_module(f"faker.providers.{path}").Provider


def _names(*prefixes: str) -> frozenset[str]:
    locales = pkgutil.iter_modules(importlib.import_module("faker.providers.person").__path__)
    lists = (
        names
        for locale in locales
        for attribute, names in vars(_provider(f"person.{locale.name}")).items()
        if any(prefix in attribute for prefix in prefixes) and isinstance(names, Collection)
    )
    every = {name for names in lists for name in names if isinstance(name, str)}
    return frozenset(fold_word(name) for name in every if " " not in name and name)


@functools.cache
def lexicon() -> Lexicon:
    english, address = _provider("lorem.en_US"), _provider("address.en_US")
    jobs = _provider("job.en_US").jobs
    everyday = [word for part in english.parts_of_speech.values() for word in part]
    colours = _provider("color").all_colors
    ordinary = [*english.word_list, *everyday, *colours, *jobs, _CATEGORY_WORDS]
    cities = [place[2] for place in _provider("geo").land_coords]
    continents = ["Africa", "Asia", "Europe", "America", "Oceania", "England", "Scotland", "Wales"]
    countries = [
        re.sub(r" \(.*", "", country)
        for locale in _LANGUAGES
        for country in _provider(f"address.{locale}").countries
    ]
    return Lexicon(
        given_names=_names("first_name", "first_romanized"),
        surnames=_names("last_name", "last_romanized"),
        ordinary=frozenset(fold_word(word) for text in ordinary for word in tokens(text)),
        places=frozenset(map(phrase, [*countries, *address.states, *cities, *continents])),
        jobs=frozenset(phrase(job.split(",")[0]) for job in jobs),
    )


@functools.cache
def east_asian_surnames() -> frozenset[str]:
    locales = ("zh_CN", "zh_TW", "ja_JP", "ko_KR")
    return frozenset(name for each in locales for name in _provider(f"person.{each}").last_names)

"""Word lists: ordinary words from pyspellchecker, and the names of people and places from Faker."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache

from privnb.text._tokens import folded


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Short words by which a text's language is told. Each language has a dictionary.
LANGUAGES = {
    "en": _set("the and of to is was with for that it on at has have not my you he she in no a"),
    "es": _set("el la los las que y en un una por con para es se su del al de no muy pero"),
    "fr": _set("le la les des et est une un pour dans pas que qui il elle avec au du de je sur"),
    "de": _set("der die das und ist nicht mit ein eine ich sie er zu den dem von hat auf für im"),
    "pt": _set("os que não uma um para com em do da de foi ao na seu sua ela ele é"),
    "it": _set("il la che di non per una un con sono è della del ha gli le alla nel ho"),
    "nl": _set("de het een en van ik niet dat op met voor zijn heeft te naar bij hij zij"),
    "ru": _set("и в не на что с по он она я это как из у к за"),  # noqa: RUF001
}
TITLES = _set(
    "mr mrs ms miss mx dr prof professor sir madam dame rev herr frau sr sra srta señor señora "
    "mme mlle monsieur madame dott signor signora dhr mevr"
)
# Words that a name often follows.
INTRODUCTIONS = _set(
    "name named called surname dear hi hello thanks regards signed cc attn doctor nurse officer "
    "wife husband partner son daughter mother father mum mom dad brother sister aunt uncle cousin "
    "niece nephew grandson granddaughter friend neighbour neighbor carer colleague"
)
CONTACT_VERBS = _set("spoke spoken speak talked talk met seen reviewed signed referred name")
LINKS = _set("to with by is")
# Words that a name hardly ever follows.
DETERMINERS = _set("the a an my your his our their its this i we you they any no some")
PARTICLES = _set("van von der den de del della di da dos du la le el al bin ibn ben ter ten mc st")
STREETS = _set("street road avenue lane boulevard terrace crescent")
UNITS = _set("mg mcg g kg lb lbs ml l mm cm km bpm mmhg mmol iu units percent min mins minutes f c")
WEEKDAYS = _set("monday tuesday wednesday thursday friday saturday sunday")
# What notes and messages are full of, and the dictionary lacks.
ABBREVIATIONS = _set(
    "s t d m ll re ve ok etc eg ie vs am pm asap fyi id url ip tv pdf app apps online www http "
    "https amp gt lt lol omg btw idk im ive dont didnt doesnt cant isnt thats pls thx pt pts bp hr "
    "gp ecg ekg mri ct icu copd hx dx rx tx prn appt dob mrn ssn tel ref covid"
)
_PLACE_LISTS = ("cities", "city_names", "towns", "states", "counties", "provinces")


@cache
def word_ranks(language: str) -> dict[str, int]:
    """The words of a language, each with its rank: 0 for the commonest."""
    from spellchecker import SpellChecker

    counts = SpellChecker(language=language).word_frequency.dictionary
    return {
        word: at for at, word in enumerate(sorted(counts, key=counts.__getitem__, reverse=True))
    }


def _entries(provider: str, locales: Iterable[str] | None, lists: Iterable[str]) -> Iterator[str]:
    package = importlib.import_module(f"faker.providers.{provider}")
    for locale in locales or [each.name for each in pkgutil.iter_modules(package.__path__)]:
        source = importlib.import_module(f"{package.__name__}.{locale}").Provider
        for name in lists:
            entries = getattr(source, name, ())
            if isinstance(entries, tuple | list | dict):
                yield from (entry for entry in entries if isinstance(entry, str))


@cache
def proper_names() -> frozenset[str]:
    """Given names, surnames and places from all of Faker's locales, folded."""
    from faker.providers.geo import Provider

    lists = [
        f"{part}_{script}names{sex}"
        for part in ("first", "last")
        for script in ("", "romanized_")
        for sex in ("", "_male", "_female")
    ]
    names = {*_entries("person", None, lists), *_entries("address", None, _PLACE_LISTS)}
    return frozenset(map(folded, names | {place[2] for place in Provider.land_coords}))


@cache
def english_names(part: str) -> frozenset[str]:
    """The commonest "first" or "last" names in English, which are names even if also words."""
    names = frozenset(map(folded, _entries("person", ["en_US", "en_GB"], [f"{part}_names"])))
    short = "will bob rob sue pat ray jack nick chuck dick don ted mike max dawn hope ivy dot"
    return names | _set(short) if part == "first" else names

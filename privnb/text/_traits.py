"""What is known of each word before its neighbours are read: its shape, and what the lists say."""

import re
from enum import IntFlag, auto

import numpy as np

from privnb.text import _lexicon as lexicon
from privnb.text._clinical import is_clinical
from privnb.text._tokens import Tokens, folded, lowered

# Ranks in the dictionary.
_COMMONEST = 200
_EVERYDAY = 2_000
_FAMILIAR = 12_000
_FEW_NAMES = 25_000  # past this, the dictionary is full of them
_FAMILIAR_ELSEWHERE = 30_000  # the other languages inflect more
_CUES = lexicon.INTRODUCTIONS | lexicon.HUMAN_VERBS
_CUES |= lexicon.CONTACT_VERBS | lexicon.ADDRESSING_VERBS
_QUANTITY = re.compile(rf"(\d+)(?:st|nd|rd|th|am|pm|[hkxs]|{'|'.join(sorted(lexicon.UNITS))})?")


class Trait(IntFlag):
    """What can be said of a word."""

    LOWER = auto()
    TITLE = auto()
    CAPITALS = auto()
    LETTER = auto()
    CASELESS = auto()
    DIGITS = auto()  # it holds one
    SMALL = auto()  # a number under 90, or a round one, with or without a unit
    TINY = auto()  # and up to twelve
    OLD = auto()  # a number with no unit, from 90 to 119
    LONG = auto()  # it holds four digits or more, and is not round
    SHORT = auto()  # four signs at most
    ORDINARY = auto()
    DERIVED = auto()  # from another word, as names seldom are
    RARE = auto()  # and not derived
    EVERYDAY = auto()
    COMMONEST = auto()
    NEVER_A_NAME = auto()
    NAME = auto()  # somewhere in the world
    GIVEN_NAME = auto()  # and a common one in English
    SURNAME = auto()
    CLINICAL = auto()


def _number_traits(word: str) -> int:
    traits = Trait.DIGITS.value
    quantity = _QUANTITY.fullmatch(word) if len(word) < 12 else None
    number = int(quantity[1]) if quantity else None
    if number is not None and (number < 90 or (number % 50 == 0 and number < 1900)):
        traits |= Trait.SMALL.value
    if number is not None and number <= 12 and not word.startswith("0"):
        traits |= Trait.TINY.value
    if number is not None and 90 <= number < 120 and word.rstrip("sthndr").isdigit():
        traits |= Trait.OLD.value
    if sum(map(str.isdigit, word)) >= 4 and number not in (1000, 1500, 2500, 5000):
        traits |= Trait.LONG.value
    return traits


_BITS = {name: trait.value for name, trait in Trait.__members__.items()}  # enums are slow


def _traits(spelling: str, language: str) -> int:
    word, plain = lowered(spelling), folded(spelling)
    if not word.isalpha() and any(map(str.isnumeric, word)):
        return _number_traits(word)
    if word.title() == word:
        return _BITS["CASELESS"]
    if language == "en" and plain not in lexicon.proper_names():
        word = lexicon.americanised(word)
    rank = lexicon.word_ranks(language).get(word, np.inf)
    never = word in lexicon.WEEKDAYS or word in lexicon.TITLES or word in lexicon.ABBREVIATIONS
    name = plain in lexicon.proper_names() and not never
    given = plain in lexicon.english_names("first") and not never
    derived = language == "en" and rank < np.inf and not name and lexicon.is_derived(word)
    rare = False
    if language != "en":  # whose dictionaries count a word's uses as a name too
        ordinary = rank < (_COMMONEST if name else _FAMILIAR_ELSEWHERE)
    elif rank < _FAMILIAR or rank == np.inf or name:
        ordinary = rank < _FAMILIAR
    else:
        rare = not derived
        ordinary = not rare or (len(word) > 3 and (rank < _FEW_NAMES or lexicon.inflects(word)))
    traits = {
        "LOWER": spelling.islower(),
        "TITLE": not spelling.islower() and not spelling.isupper(),
        "CAPITALS": spelling.isupper(),
        "LETTER": len(plain) == 1,
        "SHORT": len(plain) <= 4,
        "ORDINARY": ordinary or never or word in lexicon.UNITS or len(plain) == 1,
        "DERIVED": derived,
        "RARE": rare,
        "EVERYDAY": rank < _EVERYDAY or word in _CUES,
        "COMMONEST": rank < _COMMONEST and (len(word) > 1 or word in "aiyeo"),
        "NEVER_A_NAME": never and len(word) > 1,
        "NAME": name or given,
        "GIVEN_NAME": given,
        "SURNAME": plain in lexicon.english_names("last"),
        "CLINICAL": not name and is_clinical(plain),
    }
    return sum(_BITS[trait] for trait, holds in traits.items() if holds)


def _languages(tokens: Tokens, words: list[str]) -> np.ndarray:
    """Each text's language, as a place in ``LANGUAGES``. One too short to tell has the column's."""
    count = len(tokens.offsets) - 1
    english, *others = lexicon.LANGUAGES.values()
    ranks, foreign = lexicon.word_ranks("en"), frozenset().union(*others)
    english |= {word for word in words if ranks.get(word, _EVERYDAY) < _EVERYDAY} - foreign
    best, most = np.zeros(count, np.int8), np.ones(count, np.int64)
    for at, markers in enumerate([english, *others]):
        marked = np.array([word in markers for word in words], bool)[tokens.spelling]
        hits = np.bincount(tokens.text[marked], minlength=count)
        best[hits > most] = at
        most = np.maximum(most, hits)
    best[most == 1] = np.bincount(best[most > 1], minlength=1).argmax()
    return best


class WordTraits:
    """The traits of each word of some texts, in the language of its text."""

    def __init__(self, tokens: Tokens) -> None:
        self._spelling = tokens.spelling
        self._words = [*map(lowered, tokens.spellings)]
        codes: dict[str, int] = {}
        by_spelling = [codes.setdefault(word, len(codes)) for word in self._words]
        #: A code for each word, which is the same in any case.
        self.word = np.array(by_spelling, np.int32)[tokens.spelling]
        self.size = len(codes)
        self._traits = np.zeros(len(tokens.text), np.int32)
        languages = _languages(tokens, self._words)[tokens.text]
        for at, language in enumerate(lexicon.LANGUAGES):
            spelled = tokens.spelling[languages == at]
            used = np.flatnonzero(np.bincount(spelled))
            traits = np.zeros(len(self._words), np.int32)
            traits[used] = [_traits(tokens.spellings[each], language) for each in used.tolist()]
            self._traits[languages == at] = traits[spelled]

    def has(self, traits: Trait) -> np.ndarray:
        """Which words have any of these traits."""
        return self._traits & traits.value != 0

    def among(self, words: frozenset[str] | set[str]) -> np.ndarray:
        """Which words are one of these, in any case."""
        return np.array([word in words for word in self._words], bool)[self._spelling]

"""Which words to remove, from their shape, their neighbours and how many people use them."""

import numpy as np

from privnb._data._codes import distinct_counts
from privnb.text import _lexicon as lexicon
from privnb.text._spans import KEPT, KIND
from privnb.text._tokens import Tokens, following, previous
from privnb.text._traits import Trait, WordTraits

FEWEST_PEOPLE = 5
_MOST_USES_AS_A_NAME = 0.2
_SPACE = r"[ \t]{1,3}"
_WITHIN_A_NAME = r"[ \t]{1,3}|[-'_./&]| [-'_] "


class WordRules:
    """The rules for the words of one column.

    ``people`` has a code for each text that is a person's, or is None if the people are unknown.
    Its rows are a text and a person, since several people may have the same text.
    """

    def __init__(self, tokens: Tokens, people: np.ndarray | None) -> None:
        self._tokens, self._people = tokens, people
        self._words = words = WordTraits(tokens)
        has = words.has
        self.caseless = has(Trait.CASELESS)
        self._spaced = tokens.after(_SPACE)
        title = previous(words.among(lexicon.TITLES))
        self._dotted = tokens.after(r" ?\. ?") & (
            title | previous(has(Trait.LETTER) & ~has(Trait.LOWER))
        )
        stop = tokens.after(r""".*?[.!?:\n\r"“…*•>|].*""") & ~self._dotted
        self._opens = tokens.first | stop
        self._titled = title & (self._spaced | self._dotted)
        # In a text that is all in capitals, they say nothing.
        shouted = ~self._in_text(has(Trait.LOWER | Trait.TITLE))
        self._acronym = has(Trait.CAPITALS) & ~shouted
        self._capitalised = has(Trait.TITLE) & ~self._opens
        introduced = previous(words.among(lexicon.INTRODUCTIONS)) | previous(
            words.among(lexicon.LINKS) & previous(words.among(lexicon.CONTACT_VERBS))
        )
        self._introduced = introduced & tokens.after(r" ?[,:(]? ?")

    def _in_text(self, chosen: np.ndarray) -> np.ndarray:
        """Which words share a text with a chosen one."""
        text = self._tokens.text
        return np.bincount(text[chosen], minlength=len(self._tokens.offsets))[text] > 0

    def _shared(self, uses: np.ndarray, *, in_any_wording: bool = False) -> np.ndarray:
        """Which words enough people use, counting only these uses.

        If the people are unknown, texts stand in for them. Texts made from one template may all be
        one person's, so the word must also have enough different neighbours.
        """
        word, size = self._words.word, self._words.size
        used, text = word[uses], self._tokens.text[uses]
        if self._people is not None:
            # Five people to a text are enough, so the caller lists no more.
            first = np.searchsorted(self._people[:, 0], text)
            counts = np.searchsorted(self._people[:, 0], text, side="right") - first
            rows = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
            support = distinct_counts(np.repeat(used, counts), size, self._people[rows, 1])
        else:
            support = distinct_counts(used, size, text)
            if not in_any_wording:
                fixed = self._words.has(Trait.ORDINARY) & ~self._capitalised
                wording, first = np.where(fixed, word + 1, 0), self._tokens.first
                before = previous(wording * ~following(first))[uses].astype(np.int64)
                around = before * (size + 1) + following(wording * ~first)[uses]
                contexts = np.unique(around, return_inverse=True)[1]
                support = np.minimum(support, distinct_counts(used, size, contexts))
        return np.asarray(support >= FEWEST_PEOPLE)[word]

    def _numbers(self) -> np.ndarray:
        has = self._words.has
        digits, small = has(Trait.DIGITS), has(Trait.SMALL)
        shared = np.where(
            small, self._shared(small, in_any_wording=True), self._shared(digits & ~small)
        )
        slash = self._tokens.after("/")
        measured = following(self._words.among(lexicon.UNITS) & self._spaced) | slash
        measured |= following(slash | self._tokens.after(r" ?[%°].*"))
        return digits & (~shared | has(Trait.LONG) | has(Trait.OLD) & ~measured)

    def _jargon(self) -> np.ndarray:
        """Words that no list has, but that many people use and do not write as a name."""
        has, word = self._words.has, self._words.word
        unlisted = ~has(Trait.ORDINARY | Trait.NAME | Trait.DIGITS | Trait.CASELESS)
        if self._people is None:
            # Only a writer who gives names a capital shows, by leaving it off, that this is none.
            plain = has(Trait.LOWER) & self._in_text(self._capitalised)
        else:
            plain = has(Trait.LOWER) | has(Trait.CAPITALS) & (has(Trait.SHORT) | ~self._acronym)
        as_name = self._capitalised | self._titled | self._introduced
        uses = np.bincount(word, minlength=self._words.size)
        rarely = np.bincount(word[as_name], minlength=len(uses)) < _MOST_USES_AS_A_NAME * uses
        return unlisted & self._shared(unlisted & plain) & rarely[word] & ~as_name

    def _names(self, jargon: np.ndarray) -> np.ndarray:
        words, has = self._words, self._words.has
        ordinary, name, commonest = has(Trait.ORDINARY), has(Trait.NAME), has(Trait.COMMONEST)
        given, english = has(Trait.GIVEN_NAME), has(Trait.GIVEN_NAME | Trait.SURNAME)
        found = ~ordinary & (name | has(Trait.TITLE) & ~jargon)
        # Ordinary words with a capital in mid-sentence.
        usual = has(Trait.EVERYDAY) | self._shared(self._capitalised | has(Trait.LOWER))
        usual &= self._shared(has(Trait.LOWER) & ordinary) | (self._people is not None)
        found |= self._capitalised & (english | ~commonest & (name | ~usual))
        found |= self._acronym & english & ~commonest
        # Names that are also words, where case does not tell.
        noun = previous(words.among(lexicon.DETERMINERS)) & self._spaced
        contracted = following(words.among({"t"}))
        found |= given & ~commonest & ~noun & ~contracted
        found |= english & has(Trait.TITLE) & ~commonest
        acts = self._tokens.where(
            lambda word: word.lower().endswith("ed") and word.lower() != "need"
        )
        acts |= words.among({"is", "was", "has", "had", "said", "says", "s", "and", "came"})
        found |= (given | name & has(Trait.TITLE) & ~has(Trait.EVERYDAY)) & following(
            acts & ~self._opens
        )
        found |= self._titled & (
            english | ~commonest & (name | ~has(Trait.EVERYDAY) | ~has(Trait.LOWER))
        )
        found |= self._introduced & (english & ~commonest | name & ~has(Trait.EVERYDAY))
        found |= self._introduced & given & previous(words.among(lexicon.LINKS))
        return found & ~has(Trait.NEVER_A_NAME | Trait.DIGITS | Trait.CASELESS)

    def kinds(self) -> np.ndarray:
        """Each word's kind by these rules alone, or ``KEPT``."""
        has, jargon = self._words.has, self._jargon()
        street = following(self._words.among(lexicon.STREETS) & self._spaced)
        street &= ~has(Trait.COMMONEST) & ~self._words.among(lexicon.DETERMINERS)
        rules = {
            "TEXT": has(Trait.CASELESS),
            "ADDRESS": street | previous(street),
            "NUMBER": self._numbers(),
            "NAME": self._names(jargon),
            "WORD": ~has(Trait.ORDINARY | Trait.DIGITS) & ~jargon,
        }
        return np.select([*rules.values()], [np.int8(KIND[kind]) for kind in rules], np.int8(KEPT))

    def grow(self, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Widen removals over the capitalised words, numbers and particles that adjoin them.

        Returns the new kinds, and which words make one span with the word before.
        """
        tokens, words, has = self._tokens, self._words, self._words.has
        seeds = (kinds >= KIND["ADDRESS"]) & (kinds < KEPT)
        close = tokens.after(_WITHIN_A_NAME) | self._dotted
        digits, commonest = has(Trait.DIGITS), has(Trait.COMMONEST)
        close |= tokens.after("[,:]") & digits & previous(digits)
        capital = self._capitalised | self._acronym | has(Trait.TITLE) & ~has(Trait.EVERYDAY)
        named = seeds & (kinds != KIND["NUMBER"])
        beside_a_name = previous(named) & close | following(named & close)
        initial = (
            has(Trait.LETTER) & ~tokens.after(" ?' ?") & ~words.among(lexicon.UNITS - {*"fclg"})
        )
        joins = digits | ~commonest & (
            capital & ~has(Trait.NEVER_A_NAME)
            | beside_a_name & (has(Trait.SURNAME | Trait.GIVEN_NAME) | initial)
            | beside_a_name & has(Trait.NAME) & ~has(Trait.EVERYDAY)
        )
        joins |= words.among(lexicon.PARTICLES) & following(
            close & (named | words.among(lexicon.PARTICLES))
        )
        joins |= beside_a_name & has(Trait.LETTER) & has(Trait.CAPITALS) & following(self._dotted)
        joins |= has(Trait.GIVEN_NAME) & following(close & (kinds == KIND["NAME"]))
        member = seeds | joins & (kinds == KEPT)
        # An address runs on over commas and line breaks.
        close |= (
            tokens.after(r"\s{0,3},?\s{0,3}")
            & (digits | previous(digits))
            & (seeds | previous(seeds))
            & ~has(Trait.SMALL)
        )
        linked = member & previous(member) & close
        if not len(kinds):
            return kinds, linked
        least = np.minimum.reduceat(kinds, np.flatnonzero(~linked))[np.cumsum(~linked) - 1]
        return least, linked & (least < KEPT)

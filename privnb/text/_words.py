"""Which words to remove, from their shape, their neighbours and how many people use them."""

import numpy as np

from privnb.text import _lexicon as lexicon
from privnb.text._spans import KEPT, KIND
from privnb.text._support import Support
from privnb.text._tokens import Tokens, following, previous
from privnb.text._traits import Trait, WordTraits

_MOST_USES_AS_A_NAME = 0.2
_MOST_SURE_USES = 0.02  # as in "ask X" or "X's"
_WITHIN_A_NAME = r"[ \t]{1,3}|[-'_./&]| [-'_] "


class WordRules:
    """The rules for the words of one column. Every array has a value for each word of each text.

    ``people`` is as for ``Support``.
    """

    def __init__(self, tokens: Tokens, people: np.ndarray | None) -> None:
        words = WordTraits(tokens)
        self._tokens, self._words, self._people_known = tokens, words, people is not None
        has, among = words.has, words.among
        self.caseless = has(Trait.CASELESS)
        self._spaced = tokens.after(r"[ \t]{1,3}")
        self._determined = previous(among(lexicon.DETERMINERS)) & self._spaced

        title = previous(among(lexicon.TITLES) & ~self._determined)
        initial = previous(has(Trait.LETTER) & has(Trait.CAPITALS))
        self._dotted = tokens.after(r" ?\. ?") & (title | initial)
        stop = tokens.after(r""".*?[.!?:\n\r"“…*•>|].*""") & ~self._dotted
        self._opens = tokens.first | stop
        self._capitalised = has(Trait.TITLE) & ~self._opens
        # In a text that is all in capitals, they say nothing.
        self._acronym = has(Trait.CAPITALS) & self._in_text(has(Trait.LOWER | Trait.TITLE))
        # Nor does the lack of one, from a writer who gives no word a capital.
        self._uncased = ~self._in_text(has(Trait.TITLE))
        self._ends = ~following(self._spaced | tokens.after("['-]"))

        near, name = tokens.after(r" ?[,:(]? ?"), among({"name", "surname"})
        named = previous(name) & tokens.after(" ?: ?") | previous(among({"is"}) & previous(name))
        self._labelled = named & near
        self._titled = title & (self._spaced | self._dotted) | self._labelled
        self._contacted = near & previous(
            among(lexicon.LINKS) & previous(among(lexicon.CONTACT_VERBS))
        )
        self._contacted |= self._spaced & previous(among(lexicon.ADDRESSING_VERBS))
        self._introduced = near & previous(among(lexicon.INTRODUCTIONS)) | self._contacted
        self._thanked = near & previous(among({"you"}) & previous(among({"thank"})))
        self._introduced |= self._thanked
        self._in_a_form = previous(among(lexicon.LABELS)) & tokens.after(" ?: ?")
        self._introduced |= self._in_a_form
        self._bare = ~self._determined & ~has(Trait.COMMONEST) & ~among(lexicon.ROLES)
        self._owns = following(among({"s"}) & tokens.after(" ?' ?"))
        starts_line = tokens.first | tokens.after(r".*[\n\]] ?<?")
        self._speaks = starts_line & following(tokens.after("[:>] .*"))
        ends_line = following(tokens.after(r"[ .]*\r?\n.*")) | ~following(~tokens.first)
        signs = previous(among(lexicon.SIGN_OFFS)) & tokens.after(r"[ ,.!]*\r?\n[\s-]*")
        signs &= ~has(Trait.COMMONEST) | has(Trait.GIVEN_NAME | Trait.SURNAME)
        signs &= ends_line | following(ends_line & self._spaced)
        self._signs = signs | previous(signs) & self._spaced
        self._acts = following(among(lexicon.HUMAN_VERBS) & ~self._opens)

        wording = np.where(has(Trait.ORDINARY) & ~self._capitalised, words.word + 1, 0)
        self._support = Support(tokens, words.word, wording, people)

    def _in_text(self, chosen: np.ndarray) -> np.ndarray:
        """Which words share a text with a chosen one."""
        text = self._tokens.text
        return np.bincount(text[chosen], minlength=len(self._tokens.offsets))[text] > 0

    def _uses(self, chosen: np.ndarray) -> np.ndarray:
        """How many uses of each word, in the whole column, are among the chosen."""
        word = self._words.word
        return np.bincount(word[chosen], minlength=self._words.size).astype(np.int32)[word]

    def _numbers(self) -> np.ndarray:
        has, after = self._words.has, self._tokens.after
        digits, small = has(Trait.DIGITS), has(Trait.SMALL)
        shared = self._support.shared(small, in_any_wording=True)
        shared |= self._support.shared(digits & ~small) | has(Trait.TINY)
        ratio = after("/") & digits & previous(digits)
        unit = self._words.among(lexicon.UNITS) & self._spaced | after(r" ?[%°].*")
        could_be_an_age = has(Trait.OLD) & ~ratio & ~following(ratio | unit)
        return digits & (~shared | has(Trait.LONG) | could_be_an_age)

    def _jargon(self) -> np.ndarray:
        """Medical words, and unlisted ones that many people use and do not write as a name."""
        has = self._words.has
        unlisted = ~has(Trait.ORDINARY | Trait.NAME | Trait.DIGITS | Trait.CASELESS)
        if self._people_known:
            plain = has(Trait.LOWER) | has(Trait.CAPITALS) & (has(Trait.SHORT) | ~self._acronym)
        else:
            # Only a writer who gives names a capital shows, by leaving it off, that this is none.
            plain = has(Trait.LOWER) & self._in_text(self._capitalised)
        surely = self._titled | self._signs | self._contacted | self._owns
        surely |= previous(has(Trait.GIVEN_NAME) & ~has(Trait.COMMONEST)) & self._spaced
        placed = surely | self._introduced | self._acts | self._speaks
        as_name = unlisted & (self._capitalised | placed)
        rarely = self._uses(as_name) < _MOST_USES_AS_A_NAME * self._uses(unlisted)
        rarely &= self._uses(surely) <= _MOST_SURE_USES * self._uses(unlisted)
        shared = unlisted & self._support.shared(unlisted & plain) & rarely & ~as_name
        return shared | has(Trait.CLINICAL) & (~surely | self._owns & ~self._titled)

    def _written_as_names(self) -> np.ndarray:
        """Ordinary words whose capitals make names of them."""
        has, shared = self._words.has, self._support.shared
        commonest, everyday = has(Trait.COMMONEST), has(Trait.EVERYDAY)
        english = has(Trait.GIVEN_NAME | Trait.SURNAME)
        lower = self._uses(has(Trait.LOWER))
        mostly_lower = lower >= self._uses(self._capitalised)
        usual = shared(has(Trait.ORDINARY) & has(Trait.LOWER)) & mostly_lower
        if self._people_known:  # such as a department, which always has its capital
            usual |= shared(has(Trait.DERIVED))
        found = self._capitalised & (english | ~commonest & (has(Trait.NAME) | ~usual))
        found |= (self._acronym | has(Trait.TITLE)) & english & ~commonest
        # A capital at the start of a sentence says little, so the word's other uses decide.
        found |= has(Trait.TITLE) & has(Trait.NAME | Trait.RARE) & ~everyday & (lower == 0)
        found |= ~everyday & ~usual & ~mostly_lower & has(Trait.ORDINARY)
        initial = has(Trait.LETTER) & self._acronym
        dotted = initial & self._dotted
        return found | dotted & previous(initial) | initial & following(dotted)

    def _placed_as_names(self) -> np.ndarray:
        """Ordinary words whose neighbours make names of them, in any case."""
        has = self._words.has
        commonest, everyday, name = has(Trait.COMMONEST), has(Trait.EVERYDAY), has(Trait.NAME)
        # "our john" and "thank you tom" are people, and "your bill" is not.
        article = previous(self._words.among(lexicon.ARTICLES)) & self._spaced
        a_word = (
            article | self._determined & self._words.among(lexicon.NAMES_AND_WORDS) & ~self._thanked
        )
        given = has(Trait.GIVEN_NAME) & ~a_word & ~following(self._words.among({"t"}))
        marked = has(Trait.TITLE) | self._acronym
        found = given & (~commonest | self._acts | self._contacted)
        found |= previous(given) & self._spaced & has(Trait.SURNAME) & ~commonest
        surname = previous(given & ~commonest) & self._spaced & self._acts  # "tom money rang"
        found |= surname & self._uncased & self._bare & ~has(Trait.DERIVED)
        found |= self._titled & (marked | ~everyday | name & ~commonest | given)
        found |= self._titled & has(Trait.SURNAME) | self._labelled & ~commonest
        listed = name & ~everyday | given & ~commonest
        listed &= self._tokens.after(", ?")  # as in "white, john"
        found |= following(listed) & has(Trait.SURNAME) & ~commonest & ~self._determined
        found |= self._introduced & (has(Trait.SURNAME) & ~commonest | (name | marked) & ~everyday)
        found |= self._introduced & (given & self._ends | name & ~commonest & (marked | self._ends))
        found |= self._signs & (~commonest | given | has(Trait.SURNAME))
        found |= self._in_a_form & has(Trait.SURNAME) & self._ends
        bare = self._bare
        found |= name & bare & (self._speaks | self._owns)
        found |= self._uncased & name & bare & ~everyday
        subject = self._acts & ~self._determined & ~commonest
        return found | subject & (has(Trait.SURNAME) | (name | has(Trait.TITLE)) & ~everyday)

    def _used_as_names(self, found: np.ndarray) -> np.ndarray:
        """Ordinary words that the column treats as a person: "kettle rang", but no "the kettle"."""
        has, uses = self._words.has, self._uses
        possible = self._bare & ~has(Trait.EVERYDAY | Trait.DERIVED | Trait.LETTER)
        possible &= has(Trait.ORDINARY) & ~self._tokens.where(lambda word: word[-1] in "sS")
        placed = found | self._acts | self._owns | self._contacted | self._introduced & self._ends
        placed &= possible
        enough = uses(placed) >= _MOST_USES_AS_A_NAME * uses(possible)
        return possible & self._uncased & enough & (uses(placed) > uses(self._determined))

    def _names(self, jargon: np.ndarray) -> np.ndarray:
        has = self._words.has
        found = ~has(Trait.ORDINARY) & has(Trait.NAME | Trait.TITLE) & ~jargon
        found |= (self._written_as_names() | self._placed_as_names()) & ~jargon
        # As in "with Ann and river", or "young or Ann".
        joined = self._words.among({"and", "or"}) & self._spaced & following(self._spaced)
        paired = previous(joined & previous(found)) | following(joined & following(found))
        found |= paired & has(Trait.NAME) & self._bare & self._uncased
        found |= self._used_as_names(found) & ~jargon
        closing = self._words.among(lexicon.SIGN_OFFS)
        found &= ~(self._opens & closing & following(closing & self._spaced))  # "Best wishes"
        found &= ~has(Trait.NEVER_A_NAME) | self._titled & self._acronym
        return found & ~has(Trait.DIGITS | Trait.CASELESS)

    def kinds(self, spared: np.ndarray) -> np.ndarray:
        """Each word's kind by these rules alone, or ``KEPT``. A title overrules ``spared``."""
        has, among, jargon = self._words.has, self._words.among, self._jargon()
        street = following(among(lexicon.STREETS) & self._spaced)
        street &= ~has(Trait.COMMONEST) & ~among(lexicon.DETERMINERS)
        rules = {
            "TEXT": self.caseless,
            "ADDRESS": street | previous(street),
            "NUMBER": self._numbers(),
            "NAME": self._names(jargon),
            "WORD": ~has(Trait.ORDINARY | Trait.DIGITS) & ~jargon,
        }
        kinds = np.select([*rules.values()], [np.int8(KIND[kind]) for kind in rules], np.int8(KEPT))
        return np.where(spared & ~self._titled, np.int8(KEPT), kinds)

    def _with_repeats(self, kinds: np.ndarray) -> np.ndarray:
        """Remove a name wherever else its text has it, as in "Mr Bower ... bower"."""
        has = self._words.has
        eligible = ~has(Trait.COMMONEST | Trait.LETTER | Trait.DIGITS | Trait.NEVER_A_NAME)
        names = eligible & (kinds == KIND["NAME"])
        others = np.flatnonzero(
            eligible & (kinds == KEPT) & ~self._determined & (self._uses(names) > 0)
        )
        pairs = self._tokens.text.astype(np.int64) * self._words.size + self._words.word
        kinds = kinds.copy()
        kinds[others[np.isin(pairs[others], pairs[names])]] = KIND["NAME"]
        return kinds

    def grow(self, kinds: np.ndarray, spared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Widen removals over the capitalised words, numbers and particles that adjoin them.

        Returns the new kinds, and which words make one span with the word before.
        """
        after, has, among = self._tokens.after, self._words.has, self._words.among
        kinds = self._with_repeats(kinds)
        digits, everyday, name = has(Trait.DIGITS), has(Trait.EVERYDAY), has(Trait.NAME)
        close = after(_WITHIN_A_NAME) | self._dotted | after("[,:]") & digits & previous(digits)
        seeds = (kinds >= KIND["ADDRESS"]) & (kinds < KEPT)
        named = seeds & (kinds != KIND["NUMBER"])
        before_a_name = following(named & close)
        beside_a_name = before_a_name | previous(named) & close

        unusual = ~has(Trait.EVERYDAY | Trait.DERIVED | Trait.NEVER_A_NAME)
        capital = self._capitalised | self._acronym | has(Trait.TITLE) & unusual
        initial = has(Trait.LETTER) & ~after(" ?' ?")
        part = has(Trait.SURNAME | Trait.GIVEN_NAME) | initial | name & ~everyday
        # With no capitals to go by, an unusual word after a given name is taken for the surname.
        part |= previous(has(Trait.GIVEN_NAME) & ~has(Trait.TITLE)) & unusual & self._spaced
        part |= self._uncased & unusual & self._bare & following(self._spaced & name & named)
        joins = capital & ~has(Trait.NEVER_A_NAME) | beside_a_name & part
        joins &= ~has(Trait.COMMONEST)
        # The commonest words join only where they could be part of a name, as in "Li He".
        joins |= (
            beside_a_name
            & (
                self._capitalised
                | initial & self._acronym & (following(self._dotted) | ~among({"i"}))
            )
            & ~has(Trait.NEVER_A_NAME)
        )
        joins |= following(close & (kinds == KIND["NAME"])) & (
            has(Trait.GIVEN_NAME) | name & has(Trait.TITLE) & following(has(Trait.TITLE))
        )
        particle = among(lexicon.PARTICLES)
        joins |= digits | particle & (before_a_name | following(particle & before_a_name))

        # As in "ji-woo", "hanne i. berg" and "nguyen van an".
        joins |= (
            previous(named)
            & after("-")
            & (name | ~everyday & has(Trait.SHORT))
            & ~has(Trait.COMMONEST)
        )
        between = previous(named) & close & following(named & (close | after(r"\. ")))
        joins |= between & initial
        joins |= previous(particle & previous(named) & close) & close & name & self._uncased
        joins |= particle & previous(named) & following(close & name) & self._uncased

        # A measurement or a medical word joins only as a surname would, as in "Ann Parkinson's".
        joins &= ~(spared | has(Trait.CLINICAL)) | previous(kinds == KIND["NAME"]) & ~digits

        member = seeds | joins & (kinds == KEPT)
        linked = member & previous(member) & close
        if not len(kinds):
            return kinds, linked
        grown = np.minimum.reduceat(kinds, np.flatnonzero(~linked))[np.cumsum(~linked) - 1]
        return grown, linked & (grown < KEPT)

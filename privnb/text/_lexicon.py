"""Word lists: ordinary words from pyspellchecker, and the names of people and places from Faker."""

import importlib
import pkgutil
import re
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
    "mme mlle monsieur madame dott signor signora dhr mevr ofc sgt det lt capt cpl insp supt"
)
# Words that a name often follows.
INTRODUCTIONS = _set(
    "name named called surname dear hi hello thanks regards signed cc attn doctor nurse officer "
    "wife husband partner son daughter mother father mum mom dad brother sister aunt uncle cousin "
    "niece nephew grandson granddaughter friend neighbour neighbor carer colleague victim witness "
    "suspect deputy sergeant detective agent manager boss teacher coach president boyfriend "
    "girlfriend fiance grandma grandpa kids children hey"
)
# Before a colon, as in a form.
LABELS = _set("name surname patient client customer caller from to cc author contact nok")
# Words that stand where names do, as in "pharmacy called".
ROLES = (
    INTRODUCTIONS
    | LABELS
    | _set(
        "staff pharmacy reception lab clinic ward radiology management support tech technician "
        "user tenant landlord resident employee employer applicant participant respondent "
        "caregiver spouse surgeon physician consultant midwife vendor supplier courier supervisor "
        "admin dispatch ems"
    )
)
SIGN_OFFS = _set("regards sincerely thanks cheers best wishes yours faithfully love")
# Verbs whose object is a person, and those that need "to", "with" or "by" first.
ADDRESSING_VERBS = _set(
    "ask asked tell told thank thanked ping emailed phoned rang texted met informed notified "
    "contacted interviewed arrested"
)
CONTACT_VERBS = _set(
    "spoke spoken speak talked talk met seen reviewed signed discussed lives live assigned "
    "accompanied escalated"
)
HUMAN_VERBS = _set(
    "called phoned rang emailed wrote said says told asked replied visited came attended arrived "
    "lives died reports reported denies complained wants thinks agreed stated responded advised "
    "explained refused declined admitted mentioned requested promised"
)
LINKS = _set("to with by")
# Words that a name hardly ever follows.
ARTICLES = _set("the a an i we they")
DETERMINERS = ARTICLES | _set("my your his our their its this you any no some")
PARTICLES = _set("van von der den de del della di da dos du la le el al bin ibn ben ter ten mc st")
STREETS = _set("street road avenue lane boulevard terrace crescent")
UNITS = _set("mg mcg g kg lb lbs ml l mm cm km bpm mmhg mmol iu units percent min mins minutes f c")
WEEKDAYS = _set("monday tuesday wednesday thursday friday saturday sunday")
# What notes and messages are full of, and the dictionary lacks.
ABBREVIATIONS = _set(
    "s t d m ll re ve th nd rd ok etc eg ie vs am pm asap fyi id url ip tv pc pdf app apps api www "
    "http https online offline wifi sms gps amp gt lt rt lol lmao haha hahaha omg btw idk tho cuz "
    "ur pls thx im ive dont didnt doesnt cant isnt wasnt couldnt wouldnt thats youre didn doesn "
    "isn wasn aren couldn wouldn shouldn pt pts bp hr gp ecg ekg mri ct icu copd hiv hx dx rx tx "
    "prn appt yr yrs hrs dob mrn ssn iban atm ceo tel fax ref covid vpn usb ssl sql dns cpu faq "
    "gdp tbh imo smh ffs wtf youll theyre hasnt havent shouldnt arent whats ain esp approx ltd inc"
)
# Given names that the dictionary has and Faker's commonest lack.
_SHORT_NAMES = _set(
    "will bob rob sue pat ray jack nick chuck dick don ted mike max dawn hope ivy dot tom lily "
    "ruby pearl poppy willow daisy violet hazel olive sunny teddy kitty dolly fanny wally willy "
    "vince vivian agnes jules hans moses sebastian jacques ed al vic dee rod cliff wade earl buddy "
    "precious blessing patience charity mercy prudence"
)
# Those given names that follow "my" or "no" more often as words.
NAMES_AND_WORDS = _set(
    "will bill mark hope faith joy grace may rose ray jack max dot rod rob sue pat don chase grant "
    "guy frank drew dawn summer autumn holly crystal amber ruby pearl olive dean hunter mason "
    "buddy cliff precious blessing patience charity mercy kitty teddy sunny"
)
_BRITISH = [
    (re.compile(british), american)
    for british, american in {
        "is(?=e|ing|at)": "iz",
        "our": "or",
        "tre": "ter",
        "[ao]e": "e",
    }.items()
]
_INFLECTIONS = ("s", "es", "ed", "d", "ing", "ly")
_ENDINGS = re.compile(
    r"...(?:[st]ions?|ments?|ness|it(?:y|ies)|isms?|ists?|ships?|ous|ives?|[ai]bl[ey]|ful|less|ical"
    r"|ally|[ae]nc[ey]|i[sz]e[ds]?|ated?|itis|osis|ology|pathy|scopy|tomy|graphy|therapy|emia|pnea"
    r"|[gmnpt]ic|[nt]ary|ium|ular|[aeiou][dnrt]al|care|wide|like)$|^(?:un|non|hyp(?:er|o)|anti)....."
)
_RANK_OF_FAKERS_WORDS = 1_000
_PLACE_LISTS = ("cities", "city_names", "towns", "states", "counties", "provinces")


@cache
def word_ranks(language: str) -> dict[str, int]:
    """The words of a language, each with its rank: 0 for the commonest."""
    from spellchecker import SpellChecker

    counts = SpellChecker(language=language).word_frequency.dictionary
    words = sorted(counts, key=counts.__getitem__, reverse=True)
    ranks = {word: at for at, word in enumerate(words)}
    if language != "en":  # these dictionaries lack some forms of the commonest verbs
        for word in _entries("lorem", [f"{language}_{language.upper()}"], ["word_list"]):
            ranks.setdefault(word.lower(), _RANK_OF_FAKERS_WORDS)
    return ranks


def americanised(word: str) -> str:
    """The word as the English dictionary spells it.

    >>> americanised("recognised"), americanised("colour"), americanised("four")
    ('recognized', 'color', 'four')
    """
    listed = word_ranks("en")
    if word in listed or len(word) < 5:
        return word
    spellings = (british.sub(american, word) for british, american in _BRITISH)
    return next((spelling for spelling in spellings if spelling in listed), word)


def is_derived(word: str) -> bool:
    """Whether an English word is made from another, or has an ending that names lack."""
    listed = word_ranks("en")
    stems = [word.removesuffix(ending) for ending in ("ed", "ing", "ly") if word.endswith(ending)]
    forms = (form for stem in stems for form in (stem, stem + "e", stem[:-1], stem[:-1] + "y"))
    return bool(_ENDINGS.search(word)) or any(len(form) > 3 and form in listed for form in forms)


def inflects(word: str) -> bool:
    """Whether an English word has other forms. The dictionary holds many names, and they have none.

    >>> inflects("catheter"), inflects("tennyson")
    (True, False)
    """
    listed = word_ranks("en")
    forms = [word + ending for ending in _INFLECTIONS]
    forms += [word[:-1] + "ies"] if word.endswith("y") else []
    forms += [word[:-1], word[:-3] + "y"] if word.endswith("s") else []
    return any(form in listed for form in forms)


def _entries(provider: str, locales: Iterable[str] | None, lists: Iterable[str]) -> Iterator[str]:
    package = importlib.import_module(f"faker.providers.{provider}")
    present = {each.name for each in pkgutil.iter_modules(package.__path__)}
    for locale in sorted(present.intersection(locales or present)):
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
    return names | _SHORT_NAMES if part == "first" else names

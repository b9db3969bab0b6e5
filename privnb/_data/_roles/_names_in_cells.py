"""Whether a column holds people's names, from lists of names and from how rare its words are."""

import functools
import re
from collections import Counter
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from privnb._data._column_names import Vocabulary, ends_with_a_person, hints_at_names, terms
from privnb._data._roles._lexicon import east_asian_surnames, fold_word, lexicon, phrase, tokens
from privnb._data._roles._profile import RARE, Profile
from privnb._data._roles._traits import PLACE_NAMES

_MANY = 15  # different values: more than a short list of categories has
_VERY_MANY = 40

# Much is named after people. Under such a header, a name is that of a thing.
_THINGS = Vocabulary(
    "diagnos* dx disease* condition* illness symptom* procedure* cause drug* medic* meds rx "
    "vaccine treatment therapy product* article brand* make model manufactur* mfr offen* crime "
    "charge company firm employer business bank store shop vendor supplier merchant org organi* "
    "agency institution school* college university hospital clinic facility ward department "
    "dept team club league party airline carrier airport station species genus taxon breed "
    "variety cultivar plant animal gene storm hurricane ship car vehicle film movie song album "
    "book game title course program* occupation job profession industry sector color colour "
    "language religion race ethnic* nationality food dish restaurant font file filename 诊断 "
    "疾病 药 产品 商品 品牌 公司 单位 学校 医院 科室 部门 职业 民族"
)
_TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "rev", "mme", "sr", "sra", "frau"}
_PARTICLES = _TITLES | terms(
    "jr ii iii iv md phd dds dvm van von de der den del della di da dos du la le el al bin"
)
# After "Charles Bonnet" or "George Mason", these show that no person is meant.
_NAMED_AFTER = re.compile(
    r"(?i)\b(?:syndrome|disease|disorder|palsy|tear|ulcer|lymphoma|sarcoma|tumou?r|virus|fever"
    r"|dystrophy|anomaly|malformation|test|scale|university|univ|college|school|academy|institute"
    r"|hospital|clinic|cent(?:er|re)|county|city|island|islands|airport|intl|park|beach|lake|river"
    r"|inc|ltd|llc|plc|gmbh|corp|co|company|group|award|mg|ml|san|santa|saint|st|fort|port|los|las)\b"
)
# Endings of the names of drugs, diseases, trades, peoples and other things.
_TECHNICAL = re.compile(
    r".{2,}(?:tion|sion|ment|ness|ity|ism|ist|ics|ical|ology|itis|osis|[ae]mia|oma|pathy|ectomy|ous"
    r"|ive|ized|ated|olol|pril|statin|sartan|azole|[cm][iy]cin|cillin|cycline|oxacin|mab|nib|vir"
    r"|azepam|dipine|etine|amine|azine|idine|[ai]sone|olone|codone|profen|formin|azide|amide|ate"
    r"|ium|ceae|idae)s?"
)
_EAST_ASIAN = re.compile(
    r"[\u3400-\u9fff\uac00-\ud7a3][\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]{0,4}"
)
_EAST_ASIAN_THING = re.compile(
    r".+[市省县縣区區镇村路病炎症癌瘤科族师員员院校部店厂片药色类型级]|高.[压脂糖]|高[中级]"
)
_WORDS = re.compile(r"[^\W\d_](?:[^\W\d_]|[ ,.'\u2019-]){1,40}")


class _Reading(Enum):
    FULL_NAME = auto()  # such as "Ann Lee", alone or in a sentence
    NAME = auto()  # made of listed names
    AFTER_A_SURNAME = auto()  # Chinese, Japanese or Korean, where many words also start so
    EITHER = auto()  # a name that is also a word or a place, such as "Brown"
    UNKNOWN = auto()  # shaped like a name, of words that are in no list
    OTHER = auto()


def names_things(profile: Profile) -> bool:
    """Whether the column's name says that it lists things or places, and not people."""
    name = profile.name
    return (name in _THINGS or name in PLACE_NAMES) and not ends_with_a_person(name)


def _classify_east_asian(text: str) -> _Reading:
    if _EAST_ASIAN_THING.fullmatch(text) or is_stock_phrase(text) or text in lexicon().places:
        return _Reading.OTHER
    # A given name has one sign or two, or three after a longer surname.
    splits = (at for at in (1, 2, 3) if len(text) - at <= 2 + (at > 1))
    listed = any(text[:at] in east_asian_surnames() for at in splits)
    return _Reading.AFTER_A_SURNAME if listed else _Reading.UNKNOWN


@functools.lru_cache(maxsize=2**14)
def _is_ordinary(word: str) -> bool:
    ordinary = lexicon().ordinary
    stems = (word.removesuffix(ending) for ending in ("", "s", "es", "d", "ed", "ing", "ly"))
    return any(stem in ordinary and (len(stem) > 3 or stem == word) for stem in stems)


def _has_full_name(spelled: list[str]) -> bool:
    """Whether a given name or a title is followed by a surname, in the same case."""
    known = lexicon()
    kept = [word for word in spelled if len(word) > 1]
    for first, second in pairwise(kept):
        given, last = fold_word(first), fold_word(second)
        capitals = first[0].isupper(), second[0].isupper()
        if capitals[0] != capitals[1] or f"{given} {last}" in known.places:
            continue
        if given in _TITLES and first.istitle() and second.istitle():
            if last in known.surnames or not _is_ordinary(last):
                return True
        elif given in known.given_names and last in known.surnames and len(given) > 2:
            plain = given in known.ordinary, last in known.ordinary
            if not any(plain) or (first.istitle() and not plain[0]):
                return True
    return False


@functools.lru_cache(maxsize=2**14)
def _classify(text: str) -> _Reading:
    if _EAST_ASIAN.fullmatch(compact := re.sub(r"\s|[(\uff08].*", "", text)):
        return _classify_east_asian(compact)
    known = lexicon()
    spelled = tokens(text)
    if phrase(text) in known.places:
        listed = (
            fold_word(spelled[0]) in known.given_names or fold_word(spelled[0]) in known.surnames
        )
        return _Reading.EITHER if listed and len(spelled) == 1 else _Reading.OTHER
    if _NAMED_AFTER.search(text):
        return _Reading.OTHER
    if _has_full_name(spelled):
        return _Reading.FULL_NAME
    parts = [word for word in map(fold_word, spelled) if len(word) > 1 and word not in _PARTICLES]
    if not 1 <= len(parts) <= 4 or re.search(r"(?<![^\W_])\d|[_/:=<>&+%]", text):
        return _Reading.OTHER
    listed_parts = [word in known.given_names or word in known.surnames for word in parts]
    if all(listed_parts):
        abbreviation = max(map(len, parts)) <= 3 and not text.istitle()
        plain = abbreviation or known.ordinary.issuperset(parts)
        return _Reading.EITHER if plain else _Reading.NAME
    unlisted = [word for word, listed in zip(parts, listed_parts, strict=True) if not listed]
    if any(_is_ordinary(word) or _TECHNICAL.fullmatch(word) for word in unlisted):
        return _Reading.OTHER
    if any(len(word) > 2 for word in (known.given_names & set(parts)) - known.ordinary):
        return _Reading.NAME
    return _Reading.UNKNOWN if max(map(len, parts)) > 3 else _Reading.OTHER


def has_full_name(text: str) -> bool:
    return _classify(text) is _Reading.FULL_NAME


def are_full_names(texts: list[str]) -> bool:
    """Whether these are full names, of which the lists know a quarter or more."""
    return 4 * sum(map(has_full_name, texts)) >= len(texts) > 0


def is_stock_phrase(text: str) -> bool:
    """Whether it is made of everyday words alone, as "none given" is."""
    if _EAST_ASIAN.match(text):
        return bool(re.fullmatch(r"[无無暂没沒有未知不详詳填其他正常]+", text))
    return all(len(word) <= 2 or _is_ordinary(fold_word(word)) for word in tokens(text))


def _are_names(readings: np.ndarray, fewest: int) -> bool:
    """Whether these are names: the lists hold a quarter or more of those, and few of any other."""
    total, counts = len(readings), Counter(readings)
    names, either = counts[_Reading.NAME] + counts[_Reading.FULL_NAME], counts[_Reading.EITHER]
    few_others = counts[_Reading.OTHER] <= 0.15 * total
    if total >= _MANY and names > max(0.25 * total, either) and few_others:
        return True
    names += counts[_Reading.AFTER_A_SURNAME]
    if total >= _MANY and counts[_Reading.AFTER_A_SURNAME] >= 0.6 * total:
        return True
    return total >= fewest and names >= 0.5 * total and names + either >= 0.75 * total


def _has_names_among_others(profile: Profile, readings: np.ndarray, stock: np.ndarray) -> bool:
    """A few names among other text, or where most people left a blank or a stock phrase."""
    (texts, holders), uncommon = profile.word_values, profile.uncommon
    full = readings == _Reading.FULL_NAME
    if any(full[holders <= most].mean() >= 0.25 for most in np.unique(holders[uncommon])):
        return True
    written = uncommon & ~stock
    sparse = stock[~uncommon].all() and holders[written].sum() < len(profile.column) / 3
    if not (sparse and written.any()):
        return False
    pairs = (readings != _Reading.OTHER) & [text.istitle() and " " in text for text in texts]
    return _are_names(readings[written], 2 if stock.any() else 1) or pairs[written].mean() > 0.6


def _has_unlisted_names(profile: Profile, readings: np.ndarray, stock: np.ndarray) -> bool:
    """Names that no list has: unknown words, too many or too rare to be categories."""
    texts, holders = profile.word_values
    wordlike = (readings != _Reading.OTHER) & [bool(_WORDS.fullmatch(text)) for text in texts]
    if (~stock).sum() < _MANY or wordlike[~stock].mean() < 0.85 or stock.mean() > 0.3:
        return False
    mostly_rare, many = (holders < RARE).mean() > 0.5, len(texts) >= _VERY_MANY
    if np.mean([text[0].isupper() for text in texts]) < 0.5:  # like the terms of any trade
        return bool(mostly_rare and many)
    return bool(mostly_rare or many or np.mean([" " in text for text in texts]) > 0.9)


def holds_names(profile: Profile) -> bool:
    """Whether the column's values, or its uncommon values, are people's names."""
    texts, holders = profile.word_values
    if not texts:
        return False
    readings = np.array([_classify(text) for text in texts])
    full = readings == _Reading.FULL_NAME
    hinted = hints_at_names(profile.name)
    if not hinted and names_things(profile):
        return len(texts) >= _MANY and bool(full.mean() > 0.6)
    all_rare = bool((holders < RARE).all())
    if _are_names(readings, fewest=1 if hinted or full.all() else 2 if all_rare else 5):
        return True
    stock = np.array([is_stock_phrase(text) for text in texts])
    shaped = (readings[~stock] != _Reading.OTHER).sum()
    if hinted and shaped >= max(2 if all_rare else 8, 0.6 * (~stock).sum()):
        return True
    among_others = _has_names_among_others(profile, readings, stock)
    return bool(among_others or _has_unlisted_names(profile, readings, stock))

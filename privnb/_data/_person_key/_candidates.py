"""Which columns could be a person's key, and which hold traits that a person keeps."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, words
from privnb._data._people import person_ids
from privnb._data._person_name import (
    HOUSEHOLDS,
    Rank,
    labels_a_key,
    names_a_kind_of_person,
    rank_of,
)
from privnb._data._roles._names_in_cells import are_full_names
from privnb._data._roles._traits import POSTAL_NAMES
from privnb._data._variable_labels import label_of, topic_of

_FEWEST_VALUES = 5  # of a column whose name does not say that it is a key
_INSPECTED = 200


class Claim(Enum):
    """What a column's name says that its values tell apart."""

    PERSON = auto()  # patient_id, email, id
    NAME = auto()  # which namesakes share
    HOUSEHOLD = auto()
    THING = auto()  # a visit, an order or a code, which may yet belong to one person
    ROW = auto()  # an index with no name
    UNKNOWN = auto()


class Trait(Enum):
    """What a person keeps from row to row."""

    SEX = auto()
    BIRTH = auto()
    AGE = auto()
    HOME = auto()  # which a household shares
    OTHER = auto()  # such as race or height
    LIKELY = auto()  # values that may be ages or births: they speak for a key, never against one


def make_a_person(fixed: set[Trait]) -> bool:
    """Whether rows that share these traits are likely one person's."""
    return Trait.BIRTH in fixed or {Trait.SEX, Trait.AGE} <= fixed


class Shape(IntEnum):
    """How much a column looks made to tell things apart."""

    NONE = 0
    SERIAL = 1  # evenly spread numbers, as scores are too
    CODE = 2  # P0042
    TOKEN = 3  # a UUID or a hash


@dataclass(frozen=True)
class KeyCandidate:
    name: Hashable
    claim: Claim
    rank: int  # among names, as in ``_person_name``: the least is the surest
    whose: str  # such as "patient"
    shape: Shape
    wordy: bool  # its values are words, without digits
    full_names: bool


@dataclass(frozen=True)
class KeyClues:
    """What a sample of the rows shows. It holds names and no cell."""

    candidates: list[KeyCandidate]
    traits: dict[int, Trait]  # by the column's position
    occasions: list[int]  # the positions of columns such as "visit" and "wave"


BARE_NAME, UNRANKED = max(Rank) + 1, max(Rank) + 2

_KEY_WORD = "(?:id|uid|uuid|guid|key|no|nr|nbr|num|number|ref)"
_KEYED = re.compile(rf"(.* )?{_KEY_WORD}|id .*")
_MEASURES = Vocabulary(
    "age ages birth birthdate birthday birthyear dob yob born date dates day days week "
    "month months quarter year years yr time wave period hour hours minutes duration "
    "income inc medinc faminc hhinc salary wage wages "
    "earnings pay price cost amount total balance revenue sales expenses savings weight weights "
    "wt wgt height bmi score count rate size population pop lat latitude lon lng longitude "
    "experience exper educ 年龄 出生 收入 日期"
)
_SURVEY_WEIGHT = re.compile(r"\w*(wt|wgt|weight)\d*|wt\w+")
_GROUPS = Vocabulary(
    "school sch class classroom town city village county district region state province country "
    "nation tract block area neighborhood neighbourhood community municipality fips site center "
    "centre clinic hospital ward organization organisation org company firm employer utility "
    "store shop branch department dept team club group cluster stratum strata psu cohort arm "
    "litter provider supplier vendor manufacturer merchant restaurant plant plot brand product "
    "item sku movie species occupation job industry sector education diagnosis icd drug "
    "description category type status street road"
)
_THINGS = Vocabulary(
    "code visit encounter admission episode stay order invoice transaction claim session event "
    "booking ticket trip sample specimen test exam question trial batch payment shipment document "
    "answer offer transfer sensor meter server container chapter semester register folder tier "
    "color floor variant playlist paper trailer"
)
_HOLDINGS = re.compile(rf"(pol|licen[cs]e|loan|subscription) ?{_KEY_WORD}")
# Someone who does something: a listener, an informant, a trainee.
_DOER = re.compile(r"(?!number)[a-z]{3,}(er|or|ant|ee|ist|ian)")
_AGENT = re.compile(rf"{_DOER.pattern} ?{_KEY_WORD}")
_NAME_PARTS = Vocabulary("surname lastname familyname lname firstname givenname forename fname")
_UNNAMED_INDEX = re.compile(r"unnamed \d+|index|level \d+|row( ?names?)?")
_OCCASION = re.compile(
    r"(visit|wave|occasion|round|follow ?up|time ?point|time|week|month|year|period)( n\w+)?"
)

_SEX = Vocabulary("sex gender female male sexe sexo sesso geschlecht geslacht 性别 性別")
_SEXES = {"m": "m", "male": "m", "man": "m", "boy": "m", "男": "m"}
_SEXES |= {"f": "f", "female": "f", "woman": "f", "girl": "f", "女": "f"}
_BIRTH = Vocabulary(
    "birth birthdate birthday birthyear dateofbirth dob yob born brthdtc byear geburtsdatum "
    "nacimiento naissance 出生 生日 生年月日"
)
_NOT_A_BIRTH = Vocabulary("weight wt length order place country city state rate control type")
_AGE = Vocabulary("age edad alter leeftijd 年龄 年齢")
_OTHER_TRAITS = Vocabulary(
    "race ethnicity ethnic black hispanic hisp nationality birthplace education educ height "
    "marital married bloodtype bloodgroup handedness 民族"
)

_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?(t.*)?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{2,4})( .*)?"
    r"|(19|20)\d\d[-/](0[1-9]|1[0-2])"
)
_FRACTION = re.compile(r"[-+$€£]?[\d,]*[.,]\d+%?")
_WHOLE = re.compile(r"-?\d{1,18}")
_TOKEN = re.compile(r"[a-z]{0,8}[-_]?[\da-f-]{16,}")
_CODE = re.compile(r"(?=.*\d)[\w#][\w.:#/+=-]*|[^\W\d_]+ #?\d+")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_WORDS = re.compile(r"\D{3,}|[^\x00-\x7f]+")
_FULL_NAME = re.compile(r"[^\W\d_]\D*[ ,]\D+")


def _share(pattern: re.Pattern[str], texts: list[str]) -> float:
    return sum(map(bool, map(pattern.fullmatch, texts))) / max(len(texts), 1)


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return _share(pattern, texts) > 0.7


def sex_codes(column: pd.Series) -> np.ndarray:
    """Codes in which ``F`` is ``female``, with -1 for a blank."""
    sexes = [_SEXES.get(text, text) for text in person_ids(column)]
    return pd.factorize(np.array(sexes, object))[0]


def numbers_of(column: pd.Series) -> np.ndarray:
    """A column of numbers or dates as floats, whatever its type. Other cells are NaN."""
    if column.dtype.kind in "iufb":
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    texts = pd.Series(person_ids(column), dtype=object)
    years = texts.str.extract(r"^(\d{4})-(\d\d)-\d\d").astype(float)
    numbers = pd.to_numeric(texts.where(texts.str.len() < 25), errors="coerce").astype(float)
    return np.asarray(numbers.fillna(years[0] + years[1] / 12))


def _sample_ids(column: pd.Series) -> list[str]:
    """Some of the different values, as ids."""
    if column.dtype.kind in "iuf":
        column = column.dropna().drop_duplicates()
        column = column.iloc[:: len(column) // _INSPECTED + 1]
    texts = [text for text in dict.fromkeys(person_ids(column)) if text is not None]
    return texts[:: len(texts) // _INSPECTED + 1]


def _shape(texts: list[str]) -> Shape:
    if _share(_WHOLE, texts) < 0.9:
        if _mostly(_TOKEN, texts):
            return Shape.TOKEN
        return Shape.CODE if _mostly(_CODE, texts) or _mostly(_EMAIL, texts) else Shape.NONE
    # Ids are all as long, or spread evenly. Measurements bunch, and are often round.
    numbers = np.sort([int(text) for text in texts if _WHOLE.fullmatch(text)])
    if numbers[0] < -1 or (numbers % 5 == 0).mean() > 0.6:
        return Shape.NONE
    if numbers[0] >= 100_000 and len(str(numbers[0])) == len(str(numbers[-1])):
        return Shape.CODE
    spread = (numbers - numbers[0]) / max(np.ptp(numbers), 1)
    even = np.abs(spread - np.linspace(0, 1, len(numbers))).max() < 0.1 + len(numbers) ** -0.5
    return Shape.SERIAL if even else Shape.NONE


def _claim(name: Hashable, texts: list[str]) -> tuple[Claim, int, str] | None:
    """What the name claims, its rank, and whose key it is. None if it can be no key."""
    if ranked := rank_of(name):
        named = ranked[0] in (Rank.FULL_NAME, Rank.ROLE_NAME)
        return Claim.NAME if named else Claim.PERSON, *ranked
    spaced = " ".join(words(name))
    stem = re.sub(rf"(?<=\w\w)({_KEY_WORD}|name|code)$", "", spaced)
    if _UNNAMED_INDEX.fullmatch(spaced):
        return Claim.ROW, UNRANKED, ""
    if spaced in ("name", "nom", "nombre", "nome", "naam") or name in ("姓名", "氏名"):
        return Claim.NAME, BARE_NAME, ""
    if name in _NAME_PARTS:
        return Claim.NAME, UNRANKED, ""
    if _HOLDINGS.fullmatch(spaced):
        return Claim.PERSON, Rank.BELONGING, ""
    if name in POSTAL_NAMES or _SURVEY_WEIGHT.fullmatch(spaced):
        return None
    if name in HOUSEHOLDS or stem in HOUSEHOLDS:
        return None if name in _MEASURES else (Claim.HOUSEHOLD, UNRANKED, "")
    # A "clinic patient" and a "job seeker" are no clinic and no job.
    head = "".join(words(str(name).partition("(")[0])[-1:])
    someone = head not in _GROUPS and (names_a_kind_of_person(head) or _DOER.fullmatch(head))
    if name in _MEASURES or ((name in _GROUPS or stem in _GROUPS) and not someone):
        # A "clinic number" is a patient's.
        return (Claim.THING, UNRANKED, "") if _KEYED.fullmatch(spaced) else None
    if name in _THINGS or stem in _THINGS:
        return Claim.THING, UNRANKED, ""
    if _AGENT.fullmatch(spaced) or _mostly(_EMAIL, texts):
        return Claim.PERSON, Rank.STAFF_KEY, spaced
    if _mostly(_FULL_NAME, texts) and are_full_names(texts):
        return Claim.NAME, UNRANKED, ""
    return Claim.UNKNOWN, UNRANKED, ""


def _candidate(name: Hashable, topic: str, texts: list[str]) -> KeyCandidate | None:
    called = topic if labels_a_key(topic) and not rank_of(name) else name
    if not (claimed := _claim(called, texts)):
        return None
    claim, rank, whose = claimed
    keyed = claim is Claim.PERSON and rank not in (Rank.SUBJECT, Rank.ROLE)
    if not keyed and (_mostly(_DATE, texts) or _share(_FRACTION, texts) > 0.2):
        return None
    if rank == UNRANKED and (len(texts) < _FEWEST_VALUES or np.median([*map(len, texts)]) > 64):
        return None
    shape = _shape(texts)
    if _KEYED.fullmatch(" ".join(words(called))):
        shape = max(shape, Shape.CODE)
    wordy, full_names = _mostly(_WORDS, texts), _mostly(_FULL_NAME, texts)
    return KeyCandidate(name, claim, rank, whose, shape, wordy, full_names)


def _trait(name: Hashable, texts: list[str]) -> Trait | None:
    sexes = [_SEXES.get(text) for text in texts]
    if len(texts) <= 8 and (name in _SEX or ({"f", "m"} <= {*sexes} and sexes.count(None) <= 2)):
        return Trait.SEX
    if _KEYED.fullmatch(" ".join(words(name))):
        return None
    if name in _BIRTH:
        dated = _mostly(_DATE, texts) or _mostly(re.compile(r"\d{4,8}"), texts)
        return Trait.BIRTH if dated and name not in _NOT_A_BIRTH else Trait.LIKELY
    if name in _AGE:
        return Trait.AGE if _mostly(re.compile(r"[\d.]+"), texts) else Trait.OTHER
    if name in POSTAL_NAMES:
        return Trait.HOME
    if name in _OTHER_TRAITS:
        return Trait.OTHER
    if len(texts) >= 8 and _mostly(_DATE, texts):
        years = [int(found[0]) for text in texts if (found := re.search(r"\d{4}", text))]
        return Trait.LIKELY if years and max(years) - min(years) >= 15 else None
    if len(texts) >= 8 and all(text.isdecimal() and len(text) <= 3 for text in texts):
        ages = [int(text) for text in texts]
        return Trait.LIKELY if 40 <= max(ages) <= 110 and 10 <= min(ages) <= 30 else None
    return None


def survey(sample: pd.DataFrame) -> KeyClues:
    """Judge each column by its name, its label and a sample of its values."""
    found = KeyClues([], {}, [])
    shared_names = sample.columns.duplicated(keep=False)
    for at, (name, column) in enumerate(sample.items()):
        texts, topic = _sample_ids(column), topic_of(label_of(sample, name))
        trait = _trait(name, texts) if texts else None
        if texts and topic and trait in (None, Trait.LIKELY):
            trait = _trait(topic, texts) or trait
        if trait:
            found.traits[at] = trait
        if _OCCASION.fullmatch(" ".join(words(name))):
            found.occasions.append(at)
        if column.dtype.kind in "bcmM" or shared_names[at] or found.traits.get(at) is Trait.SEX:
            continue
        if candidate := _candidate(name, topic, texts):
            found.candidates.append(candidate)
    return found

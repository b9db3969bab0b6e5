"""Which columns could be a person's key, and which hold traits that a person keeps."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, words
from privnb._data._people import person_ids
from privnb._data._person_name import _Rank as Rank
from privnb._data._person_name import _ranked as rank_of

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
    SEX = auto()
    BIRTH = auto()
    AGE = auto()
    OTHER = auto()  # speaks for a key if it is fixed, but never against one


@dataclass(frozen=True)
class Candidate:
    name: Hashable
    claim: Claim
    rank: int  # among names, as in ``_person_name``: the least is the surest
    whose: str  # such as "patient"
    shaped: bool  # its values look made to tell things apart
    wordy: bool  # its values are words, without digits
    full_names: bool


@dataclass(frozen=True)
class Survey:
    """What a sample of the rows shows. It holds names and no cell."""

    candidates: list[Candidate]
    traits: dict[int, Trait]  # by the column's position


BARE_NAME, UNRANKED = max(Rank) + 1, max(Rank) + 2

_KEY_WORD = "id|uid|uuid|guid|key|no|nr|nbr|num|number|ref"
_MEASURES = Vocabulary(
    "zip zipcode postal postalcode postcode plz age ages birth birthdate birthday birthyear dob yob "
    "born date day days week month months year years yr time wave period hour hours minutes "
    "duration income salary wage wages earnings pay price cost amount total balance revenue sales "
    "expenses savings weight weights wt wgt height bmi score count rate size population pop "
    "lat latitude lon lng longitude experience exper 邮编 年龄 出生 收入 日期"
)
_SURVEY_WEIGHT = re.compile(r"\w*(wt|wgt|weight)\d*|wt\w+")
_GROUPS = Vocabulary(
    "school sch schid class classroom town city village county district region state province "
    "country nation tract block area neighborhood neighbourhood community municipality fips site "
    "center centre clinic hospital ward organization organisation org company firm employer "
    "utility store shop branch department dept team club group cluster stratum strata psu cohort "
    "arm litter provider supplier vendor manufacturer brand product item sku movie species "
    "occupation job industry education diagnosis icd drug description category type status"
)
_HOUSEHOLDS = Vocabulary(
    "household hh hhid hid family fam famid home house dwelling couple address"
)
_THINGS = Vocabulary(
    "code visit encounter admission episode stay order invoice transaction claim session event "
    "booking ticket trip sample specimen test exam question trial batch payment shipment document"
)
_NAME_PARTS = Vocabulary("surname lastname familyname lname firstname givenname forename fname")
_ROW_LABEL = re.compile(r"unnamed \d+|index|level \d+|row( ?names?)?")
# Someone who does something: a listener, an informant, a trainee.
_AGENT = re.compile(rf"[a-z]{{3,}}(er|or|ant|ee|ist|ian) ?({_KEY_WORD})")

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

_DATE = re.compile(r"(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{2,4})\b.*")
_FRACTION = re.compile(r"[-+$€£]?[\d,]*[.,]\d+%?")
_WHOLE = re.compile(r"-?\d{1,18}")
_CODE = re.compile(r"(?=.*\d)[^\W_][\w.:#/+=-]*|[^\W\d_]+ #?\d+|\S+@\S+")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_FULL_NAME = re.compile(r"[^\W\d_][^\d_]*[ ,][^\d_]+")


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(bool(pattern.fullmatch(text)) for text in texts) > 0.7 * len(texts)


def sex_codes(column: pd.Series) -> np.ndarray:
    """Codes in which ``F`` is ``female``, with -1 for a blank."""
    return pd.factorize(np.array([_SEXES.get(text, text) for text in person_ids(column)], object))[
        0
    ]


def numbers_of(column: pd.Series) -> np.ndarray:
    """A column of numbers or dates as floats, whatever its type. Other cells are NaN."""
    if column.dtype.kind in "iufb":
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    texts = pd.Series(person_ids(column), dtype=object)
    years = texts.str.extract(r"^(\d{4})-(\d\d)-\d\d").astype(float)
    numbers = pd.to_numeric(texts.where(texts.str.len() < 25), errors="coerce").astype(float)
    return np.asarray(numbers.fillna(years[0] + years[1] / 12))


def _distinct_texts(column: pd.Series) -> list[str]:
    """Some of the different values, as ids."""
    if column.dtype.kind in "iuf":
        column = column.dropna().drop_duplicates()
        column = column.iloc[:: len(column) // _INSPECTED + 1]
    texts = [text for text in dict.fromkeys(person_ids(column)) if text is not None]
    return texts[:: len(texts) // _INSPECTED + 1]


def _are_serial_numbers(numbers: np.ndarray) -> bool:
    """Ids are spread evenly or are all as long. Measurements bunch, and are often round."""
    if numbers.min() < 0 or (numbers % 5 == 0).mean() > 0.6:
        return False
    if numbers.min() >= 10_000 and len(str(numbers.min())) == len(str(numbers.max())):
        return True
    spread = (np.sort(numbers) - numbers.min()) / max(np.ptp(numbers), 1)
    return bool(np.abs(spread - np.linspace(0, 1, len(numbers))).max() < 0.2)


def _claim(name: Hashable, texts: list[str]) -> tuple[Claim, int, str] | None:
    if ranked := rank_of(name):
        return Claim.NAME if ranked[0] in (Rank.FULL_NAME, Rank.ROLE_NAME) else Claim.PERSON, *ranked
    spaced = " ".join(words(name))
    stem = re.sub(rf"(?<=\w{{3}})({_KEY_WORD}|name|code)$", "", spaced)
    if _ROW_LABEL.fullmatch(spaced):
        return Claim.ROW, UNRANKED, ""
    if spaced in ("name", "nom", "nombre", "nome", "naam") or name in ("姓名", "氏名"):
        return Claim.NAME, BARE_NAME, ""
    if name in _NAME_PARTS:
        return Claim.NAME, UNRANKED, ""
    if name in _MEASURES or _SURVEY_WEIGHT.fullmatch(spaced) or name in _GROUPS or stem in _GROUPS:
        return None
    for vocabulary, claim in (_HOUSEHOLDS, Claim.HOUSEHOLD), (_THINGS, Claim.THING):
        if name in vocabulary or stem in vocabulary:
            return claim, UNRANKED, ""
    if _AGENT.fullmatch(spaced) or _mostly(_EMAIL, texts):
        return Claim.PERSON, Rank.STAFF_KEY, spaced
    return Claim.UNKNOWN, UNRANKED, ""


def _candidate(name: Hashable, texts: list[str]) -> Candidate | None:
    if not (claimed := _claim(name, texts)):
        return None
    claim, rank, whose = claimed
    if claim is not Claim.PERSON or rank in (Rank.SUBJECT, Rank.ROLE):  # `child` may be a height
        if _mostly(_DATE, texts) or sum(map(bool, map(_FRACTION.fullmatch, texts))) * 5 > len(
            texts
        ):
            return None
    if rank == UNRANKED and (len(texts) < _FEWEST_VALUES or np.median([*map(len, texts)]) > 64):
        return None
    whole = [int(text) for text in texts if _WHOLE.fullmatch(text)]
    if len(whole) > 0.9 * len(texts):
        shaped = _are_serial_numbers(np.array(whole))
    else:
        shaped = _mostly(_CODE, texts)
    shaped |= bool(re.search(rf"(^| )({_KEY_WORD})$|^id ", " ".join(words(name))))
    wordy = sum(not re.search(r"\d", text) for text in texts) > 0.7 * len(texts)
    return Candidate(name, claim, rank, whose, shaped, wordy, _mostly(_FULL_NAME, texts))


def _trait(name: Hashable, texts: list[str]) -> Trait | None:
    sexes = [_SEXES.get(text) for text in texts]
    if len(texts) <= 8 and (name in _SEX or ({"f", "m"} <= {*sexes} and sexes.count(None) <= 2)):
        return Trait.SEX
    if name in _BIRTH:
        dated = _mostly(_DATE, texts) or _mostly(re.compile(r"\d{4,8}"), texts)
        return Trait.BIRTH if dated and name not in _NOT_A_BIRTH else Trait.OTHER
    if name in _AGE:
        return Trait.AGE if _mostly(re.compile(r"[\d.]+"), texts) else Trait.OTHER
    if name in _OTHER_TRAITS:
        return Trait.OTHER
    if len(texts) >= 8 and _mostly(_DATE, texts):  # as far apart as births are
        years = [int(found[0]) for text in texts if (found := re.search(r"\d{4}", text))]
        return Trait.OTHER if years and max(years) - min(years) >= 15 else None
    if len(texts) >= 8 and all(text.isdecimal() and len(text) <= 3 for text in texts):
        ages = [int(text) for text in texts]
        return Trait.OTHER if 40 <= max(ages) <= 110 and 10 <= min(ages) <= 30 else None
    return None


def survey(sample: pd.DataFrame) -> Survey:
    candidates, traits = [], {}
    shared_names = sample.columns.duplicated(keep=False)
    for at, (name, column) in enumerate(sample.items()):
        texts = _distinct_texts(column)
        if texts and (trait := _trait(name, texts)):
            traits[at] = trait
        if column.dtype.kind in "bcmM" or shared_names[at] or traits.get(at) is Trait.SEX:
            continue
        if candidate := _candidate(name, texts):
            candidates.append(candidate)
    return Survey(candidates, traits)

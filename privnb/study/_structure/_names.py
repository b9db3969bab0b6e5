"""What the names of a study's tables and columns say. Nothing here reads a cell."""

import functools
import re
from collections.abc import Hashable

from privnb._data._column_names import (
    Vocabulary,
    ends_with_a_person,
    reads_as_key,
    terms,
    words,
    words_but_numbers,
)
from privnb._data._person_name import Rank, rank_of

_KEY_WORDS = terms("id ids identifier key no nr nbr num number ref uid uuid guid fk pk sk code")
_JOINED_ENDING = re.compile(r"(?<=\w{3})(?:key|num|nummer|nr)$|编号|編號|番号|[号號]$")
_PACKAGING = terms(
    "tbl table dim d fact lookup list master data dataset export extract info details raw final "
    "all new csv sheet"
)
_PLURALS = {"people": "person", "children": "child", "women": "woman"}

AMOUNTS = Vocabulary(
    "amount amt total sum price cost costs fee fees charge charges paid pay salary wage wages "
    "income revenue sales spend spent expense expenses balance coverage value valuenum result "
    "quantity qty count n dose dosage weight height bmi score points marks rating rate percent "
    "pct secs mins hrs duration length los minutes seconds milliseconds hours days weeks months "
    "years distance size volume temperature temp pressure pulse steps delay units cents bytes age "
    "seq sequence line"
)
CODES = Vocabulary(
    "code codes concept icd* dx diag* cpt drg loinc snomed ndc atc rxnorm mcc type kind category "
    "status reason class group zip zipcode postal postcode fips 编码 代码"
)
BIRTHS = Vocabulary(
    "birth birthdate birthday birthyear birthdt dateofbirth brthdtc bdate byear dob yob born "
    "geburt* geb gebdat gebdatum geboorte* nacimiento fnac fechanac nascimento nascita naissance "
    "ddn 出生 生日"
)
DEATHS = Vocabulary(
    "death* dateofdeath dod dthdtc died deceased sterbe* tod todes* deces defuncion obito 死亡"
)
SEXES = Vocabulary("sex gender sexe sexo sesso geschlecht geslacht 性别 性別")
AGES = Vocabulary("age ageyears ageyrs agegroup agegrp ageband edad idade leeftijd 年龄 年齢")
COORDINATES = Vocabulary(
    "lat latitude lon lng longitude coordinates coords geohash gps easting northing 经度 纬度"
)
_RELATIONS = Vocabulary(
    "mother mom mum father dad parent spouse partner sibling twin guardian manager mgr boss head "
    "supervisor mentor reports referrer friend contact sender recipient receiver payer payee "
    "caller callee follower from to by"
)
SENDERS = Vocabulary("sender caller payer follower from source")
STAFF = Vocabulary(
    "provider* practitioner* caregiver* doctor* physician* clinician* nurse* gp gps staff "
    "teacher* instructor* employee* agent* rep reps cashier* clerk* operator*"
)
_OTHER_STAFF = terms(
    "surgeon consultant attending resident anaesthetist anesthetist anesthesiologist radiologist "
    "pathologist pharmacist prescriber therapist midwife carer dentist technician tech rn md dr "
    "doc prov emp user author approver reviewer handler owner assignee rater coder interviewer "
    "examiner assessor tutor driver officer caseworker adviser advisor entered signed arzt "
    "behandler bearbeiter pfleger mitarbeiter lehrer medico medecin infirmier infirmiere "
    "enfermero enfermera enfermeiro operador operateur profesor arts"
)
LABELS = Vocabulary(
    "name title label description desc display bez bezeichnung libelle descripcion descricao"
)
THINGS = Vocabulary(
    "product* item* sku* article* movie* film* book* song* track* album* course* module* drug* "
    "medication* vaccine* procedure* diagnos* concept* categor* department* dept* ward* store* "
    "shop* branch* site* clinic* hospital* organi* merchant* brand* airline* carrier* airport* "
    "station* school* region* countr* job* plan* genre* test* lab* type* status* subject*"
)


def _singular(word: str) -> str:
    if word in _PLURALS or len(word) <= 3:
        return _PLURALS.get(word, word)
    return re.sub(r"(?<=ss|ch|sh)es$|(?<![su])s$", "", re.sub("ies$", "y", word))


@functools.lru_cache(maxsize=2**12)
def stem(name: Hashable) -> tuple[str, ...]:
    """The words that say what a key names.

    >>> stem("PatientID"), stem("o_custkey"), stem("id"), stem("itemid")
    (('patient',), ('cust',), (), ('item',))
    """
    text = str(name).lower()
    found = re.findall(r"[^\W_]+", text) if re.search("[\u0370-\uffff]", text) else words(name)
    kept = [word for word in found if word not in _KEY_WORDS and not word.isdigit()]
    if len(kept) > 1 and len(kept[0]) == 1:  # the initial of its table
        kept = kept[1:]
    bare = (word.removesuffix("id") if reads_as_key(word) else word for word in kept)
    return tuple(_singular(_JOINED_ENDING.sub("", word)) for word in bare)


def table_stem(table: str) -> tuple[str, ...]:
    """What each row of a table is, by its name.

    >>> table_stem("tbl_Patients_2024"), table_stem("order_items")
    (('patient',), ('order', 'item'))
    """
    return tuple(word for word in stem(table.rpartition("/")[2]) if word not in _PACKAGING)


def names_a_key(name: Hashable) -> bool:
    """Whether it ends as a key's name does. ``visit_no`` does, and ``no_show`` does not."""
    found = [word for word in words(name) if not word.isdigit()]
    ranked = rank_of(name)
    ends_so = bool(found) and (found[-1] in _KEY_WORDS - {"code"} or found[-1].endswith("key"))
    return ends_so or reads_as_key(name) or (ranked is not None and ranked[0] in _KEY_RANKS)


_KEY_RANKS = (Rank.SUBJECT_KEY, Rank.ROLE_KEY, Rank.BELONGING, Rank.STAFF_KEY, Rank.ID)


def names_a_code(name: Hashable) -> bool:
    """Whether it names a category from a list, as ``icd_code`` and ``drug_concept_id`` do."""
    last = [word for word in words(name) if not word.isdigit()][-1:]
    counted = bool(last) and last[0] in AMOUNTS
    return name in CODES and not counted and rank_of(name) is None


def names_a_relation(name: Hashable) -> bool:
    """Whether it may name somebody other than the row's own person, as ``mother_id`` does."""
    ranked = rank_of(name)
    return name in _RELATIONS or (ranked is not None and ranked[0] == Rank.QUALIFIED)


def names_people(name: Hashable) -> bool:
    """Whether a table or a key so called is that of people of any kind."""
    last = "".join(table_stem(str(name))[-1:])
    return last in STAFF or ends_with_a_person(last) or rank_of(last) is not None


def names_staff(name: Hashable) -> bool:
    """Whether it names who did the work, as ``ward_nurse`` and ``staff_code`` do."""
    last = "".join([word for word in words_but_numbers(name) if word not in _KEY_WORDS][-1:])
    return last in _OTHER_STAFF or (last in STAFF and not last.endswith("s"))


def _kind(word: str) -> str:
    ranked = rank_of(f"{word}_id")
    return ranked[1] if ranked and ranked[1] else word


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return 2 < len(short) <= 5 and short[:2] == long[:2] and all(each in letters for each in short)


@functools.lru_cache(maxsize=2**14)
def likeness(link: tuple[str, ...], key: tuple[str, ...]) -> int:
    """2 if two stems are the same, 1 if one qualifies or abbreviates the other, or else 0.

    >>> likeness(("cust",), ("customer",)), likeness(("dept",), ("department",))
    (2, 1)
    """
    if not link or not key:
        return 0
    one, other = "".join(link), "".join(key)
    if _kind(one) == _kind(other):
        return 2
    qualified = link[-len(key) :] == key or key[-len(link) :] == link
    initial = len(one) == 1 and one == other[:1]
    return int(qualified or initial or _abbreviates(one, other) or _abbreviates(other, one))

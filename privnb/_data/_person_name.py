"""Finding the person from names and types alone. No cell is read, so the answer is public."""

import re
from collections.abc import Hashable
from enum import IntEnum
from functools import lru_cache
from typing import Any

import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._column_names import Vocabulary, terms, words
from privnb._data._people import index_levels
from privnb._data._variable_labels import label_of, topic_of
from privnb._reporting._notices import list_names
from privnb.errors import InputError


class Rank(IntEnum):
    """How surely a name is that of the person whom the table is about. The least wins."""

    SUBJECT_KEY = 0  # patient_id
    SUBJECT = 1  # patient
    CONTACT = 2  # email
    FULL_NAME = 3  # patient_name
    ROLE_KEY = 4  # employee_id, which beside customer_id is somebody else
    QUALIFIED = 5  # referring_user_id
    ROLE_NAME = 6  # student_name
    ROLE = 7  # student, which may also be a yes or no
    BELONGING = 8  # account_id
    RECORD = 9  # record_id
    STAFF_KEY = 10  # doctor_id
    ID = 11


# Each group is the spellings of one kind of person.
_SUBJECTS = (
    "patient pat pt paciente paziente inpatient outpatient 患者 病人",
    "customer cust cst cus client cliente kunde kunden klant shopper consumer 客户 顧客",
    "user usr usuario utilisateur benutzer nutzer utente 用户 ユーザー",
    "person pers persona personne personen individual indiv individu",
    "respondent resp",
    "participant ppt teilnehmer",
)
_ROLES = (
    "subject subj usubj sujet sujeto proband",
    "student stu stud pupil learner alumno eleve schueler 学生",
    "employee emp empl worker mitarbeiter empleado 员工 社員",
    "member mbr memb membership mitglied mitglieds 会员 会員",
    "beneficiary bene enrollee enrol insured policyholder claimant",
    "child kid infant baby",
    "subscriber", "visitor", "guest", "passenger", "rider", "player", "athlete", "donor", "voter",
    "applicant", "candidate", "borrower", "buyer", "purchaser", "cardholder", "tenant", "resident",
    "citizen", "taxpayer", "inmate", "offender", "defendant", "victim", "volunteer", "attendee",
    "panelist", "reviewer", "caller", "sender", "recipient", "receiver", "payer", "payee",
    "contact", "mother", "woman", "contestant competitor",
)  # fmt: skip
_STAFF = (
    "doctor physician clinician surgeon", "nurse", "teacher instructor", "staff", "driver",
    "author", "owner", "seller", "host", "rater",
)  # fmt: skip
_KINDS = {
    spelling: (group.split()[0], tier)
    for tier in (_SUBJECTS, _ROLES, _STAFF)
    for group in tier
    for spelling in group.split()
}
# Alone, these are something else: a part per trillion, a response, a membership's level.
_ONLY_WITH_A_KEY = Vocabulary(
    "pat pt cst cus pers resp ppt stu stud emp empl mbr memb membership bene enrol inpatient "
    "outpatient insured child kid infant baby contact mother woman resident citizen volunteer "
    "victim payer receiver guest voter candidate defendant consumer athlete subscriber"
)
_SUFFIX = "id|ident|identifier|uid|uuid|guid|key|sk|no|nr|nbr|num|number|nummer|code|ref|hash|"
_SUFFIX += "token|pseudonym|idx|index|编号|番号|号"
_KIND = "|".join(sorted(_KINDS, key=len, reverse=True))
_PLAIN = "(?:unique|uniq|anon|anonymous|hashed|pseudo|study|master|global|fk|full)?"
_KEY = re.compile(
    rf"{_PLAIN}(?:({_KIND})(?:s(?=id)|record)?{_PLAIN}(?:{_SUFFIX}){{1,2}}"
    rf"|(?:id|cod|codigo|code)({_KIND}))"
)
_CONTACT = re.compile(
    rf"{_PLAIN}(?:{_KIND})?(?:mrn|medicalrecord|nationalinsurance|ssn|socialsecurity|nhs(?=n)|nino|nationalid|"
    r"passport(?=n|id)|aadhaar|cpf|dni|bsn|pesel|personnummer|seqn|eid|pidp|username|screenname|"
    r"login(?=name|id)|email|emailaddress|msisdn|imsi|(?:tele|cell|mobile)?phone|mobile(?=n)|"
    rf"身份证|手机号|病历号|学号|工号|邮箱)(?:name|{_SUFFIX})?"
)
_BELONGING = re.compile(
    rf"(?:{_KIND})?(?:account|acct|card|creditcard|cc|loyalty|loyaltycard|device|cookie|profile|"
    rf"badge|policy|chart)(?:{_SUFFIX.replace('code|', '')})|iban|imei|hospital(?:no|number)"
)
_RECORD = terms("recordid caseid studyid uid uniqueid anonid distinctid prolificpid prolificid")
# What a merge, a cast or a scrambling leaves at the end of a key's name.
_AFTERTHOUGHTS = terms("x y str string hashed anon anonymized anonymised masked raw clean")
_OWN_CONTACT = terms("work home personal primary private hospital clinic")
_ID = {"id", "idno", "idnum", "idnumber", "idnr", "idcode", "identifier", "uuid", "guid", "pid"}
_ROW_LABEL = re.compile(r"unnamed 0|index|level 0|row( ?(names?|id|no|num|number))?")
_COUNTS = Vocabulary("n num number no count total avg mean max min per has is")
HOUSEHOLDS = Vocabulary("household hh hid family fam home house dwelling couple address")
_MEMBER = re.compile(
    r"(hh|household|roster|family)?(p|per|pers|person|member|mem|indiv|individual|ind|child|line)"
    r"(id|no|nr|num|number|line|seq|order)|person|member|child|individual|pn"
)
_POLITICS = Vocabulary("vote voted votes party ideology ideo lr liberal conservative election")


def _letters(name: Hashable) -> list[str]:
    """The name's words. Scripts without spaces stay whole."""
    if not isinstance(name, str):
        return []
    unspaced = re.search("[\u3040-\u9fff]", name)
    return re.findall(r"[^\W_]+", name.lower()) if unspaced else words(name)


def _kind_of_key(text: str) -> tuple[str, tuple[str, ...]] | None:
    found = _KEY.fullmatch(text)
    return _KINDS[found[1] or found[2]] if found else None


def rank_of(name: Hashable) -> tuple[Rank, str] | None:
    """The name's rank, and whose key it is."""
    parts = _letters(name)
    if parts and (parts[-1] in _AFTERTHOUGHTS or (parts[-1].isdigit() and "id" in parts)):
        parts = parts[:-1]
    text = "".join(parts)
    if key := _kind_of_key(text):
        kind, tier = key
        if tier is _STAFF:
            return Rank.STAFF_KEY, kind
        return Rank.SUBJECT_KEY if tier is _SUBJECTS else Rank.ROLE_KEY, kind
    if names_a_kind_of_person(text) and _KINDS[text][1] is not _STAFF:
        kind, tier = _KINDS[text]
        return Rank.SUBJECT if tier is _SUBJECTS else Rank.ROLE, kind
    if _CONTACT.fullmatch("".join(parts[1:]) if parts and parts[0] in _OWN_CONTACT else text):
        return Rank.CONTACT, ""
    whose = text.removesuffix("name").removesuffix("full")
    if text == "fullname" or (whose != text and whose in _KINDS and whose != "subject"):
        tier = _KINDS[whose][1] if whose else _SUBJECTS
        if tier is not _STAFF:  # host_name and owner_name are as often a machine's or a firm's
            return Rank.FULL_NAME if tier is _SUBJECTS else Rank.ROLE_NAME, ""
    for start in range(1, len(parts)):
        qualifier = " ".join(parts[:start])
        if (key := _kind_of_key("".join(parts[start:]))) and qualifier not in _COUNTS:
            return (Rank.STAFF_KEY, key[0]) if key[1] is _STAFF else (Rank.QUALIFIED, text)
    if _BELONGING.fullmatch(text):
        return Rank.BELONGING, ""
    if text in _RECORD or text in _ID:
        return Rank.RECORD if text in _RECORD else Rank.ID, ""
    return None


def names_a_kind_of_person(word: str) -> bool:
    return word in _KINDS and word not in _ONLY_WITH_A_KEY


@lru_cache(maxsize=2**14)  # asked of every column, for every candidate
def names_a_member(name: Hashable) -> bool:
    return bool(_MEMBER.fullmatch("".join(words(name))))


def _names_a_household(name: Hashable) -> bool:
    return re.sub(rf"(?<=\w\w)(?:{_SUFFIX})$", "", "".join(words(name)[-2:])) in HOUSEHOLDS


class TwoColumnKeyError(InputError):
    """The key takes two columns, which are its ``args``: the household's and the member's."""

    def __str__(self) -> str:
        household, member = self.args
        return (
            f"It takes both {household!r} and {member!r} to say whose row it is. Reset the index "
            f"if either is in it, and join them first: df = df.assign(person_id=df[{household!r}]"
            f".astype(str) + '/' + df[{member!r}].astype(str)). Or pass person={household!r} to "
            "protect each as a whole, or person=False if each row is a different person."
        )


def reads_as_person_key(name: Hashable) -> bool:
    """Whether the name says that the column tells one person from another.

    A bare ``id`` does not say whose it is.

    >>> [reads_as_person_key(name) for name in ("cust_no", "USUBJID", "email", "order_id", "id")]
    [True, True, True, False, False]
    """
    ranked = rank_of(name)
    return ranked is not None and ranked[0] < Rank.ID


def reads_as_row_label(name: Hashable) -> bool:
    """Whether the name is one that an index gets when it is saved, such as ``Unnamed: 0``."""
    return bool(_ROW_LABEL.fullmatch(" ".join(words(name))))


def _names_a_member_number(name: Hashable) -> bool:
    """Whether it is named like a line of a household's roster, as ``person_no`` is."""
    return names_a_member(name) and str(name).lower().endswith(("no", "nr", "num", "number"))


def labels_a_key(topic: str) -> bool:
    """Whether a variable label's topic is a person's key, as in "Respondent identifier"."""
    ranked = rank_of(topic)
    keys = (Rank.SUBJECT_KEY, Rank.ROLE_KEY, Rank.QUALIFIED)
    return ranked is not None and ranked[0] in keys and not _names_a_member_number(topic)


def _can_be_a_key(dtype: Any) -> bool:
    return dtype.kind not in "bcmM" and not isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype)


def _types(frame: Any) -> dict[Hashable, Any]:
    schema = frame._meta if is_partitioned(frame) else frame
    if isinstance(schema, pd.Series):
        schema = schema.iloc[:0].to_frame()
    index = schema.index[:0]
    levels = {name: index.get_level_values(at).dtype for name, at in index_levels(schema).items()}
    return dict(schema.dtypes.items()) | levels


def person_by_name(frame: Any) -> Hashable | None:
    """The column or index level of a table or Series that is named most like a person's key.

    ``patient_id`` goes before ``email`` and ``doctor_id``. Failing all else, a bare ``id`` is
    taken, since a row's key taken for a person's exposes nobody. Keys of two kinds of people
    with an equal claim, such as ``sender_id`` and ``recipient_id``, are refused, as is
    a household's id beside a member's number. Where no name is a key's, variable labels count.

    >>> person_by_name(pd.DataFrame(columns=["id", "doctor_id", "PATIENT", "store_id"]))
    'PATIENT'
    """
    types = _types(frame)
    political = any(name in _POLITICS for name in types)  # where PID is a party
    names = [name for name, dtype in types.items() if _can_be_a_key(dtype)]
    candidates = {
        name: ranked
        for name in names
        if (ranked := rank_of(name)) and not (political and _letters(name) == ["pid"])
    }
    candidates = candidates or {
        name: ranked
        for name in names
        if labels_a_key(topic := topic_of(label_of(frame, name))) and (ranked := rank_of(topic))
    }
    households = list(filter(_names_a_household, names))
    members = list(filter(names_a_member, names))
    if households and any(map(_names_a_member_number, candidates)):
        # It may start again in each household. If it does not, no lesser key may stand in for it.
        candidates = {
            name: ranked
            for name, ranked in candidates.items()
            if ranked[0] <= Rank.CONTACT and not _names_a_member_number(name)
        }
    if not candidates:
        if households and members:  # whether members repeat is not public
            raise TwoColumnKeyError(households[0], members[0])
        return None
    best = min(rank for rank, _ in candidates.values())
    tied = {name: kind for name, (rank, kind) in candidates.items() if rank == best}
    if len(set(tied.values())) > 1:  # then a subject is what is taught, or written about
        tied = {name: kind for name, kind in tied.items() if kind != "subject"}
    if len(set(tied.values())) > 1:
        raise InputError(
            f"Each of {list_names(list(tied))} is named like a person's key. Say whom to protect, "
            f"as in person={next(iter(tied))!r}, or pass person=False if each row is a person."
        )
    # In a clinical trial, SUBJID starts again in each study and USUBJID does not.
    return min(tied, key=lambda name: not str(name).lower().startswith(("usubj", "unique")))

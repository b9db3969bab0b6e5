"""What a column's name says about it. Nothing here reads a cell, so the answers are public."""

import functools
import re
import unicodedata
from collections.abc import Hashable, Iterable
from itertools import pairwise

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Vocabulary:
    """Terms to find in column names: whole words, or substrings in scripts without spaces.

    A term also matches two neighbouring words, so ``zipcode`` finds ``ZipCode`` and ``zip code``.
    One that ends in a star matches any word that it begins.

    >>> "PatientID" in Vocabulary("id"), "paid" in Vocabulary("id"), "smoker" in Vocabulary("smok*")
    (True, False, True)
    """

    def __init__(self, terms: str) -> None:
        self._words = {term for term in terms.split() if term.isascii()}
        self._stems = tuple(term[:-1] for term in self._words if term.endswith("*"))
        self._fragments = [term for term in terms.split() if not term.isascii()]

    def __contains__(self, name: Hashable) -> bool:
        text = str(name)
        found = _words(text)
        return (
            not self._words.isdisjoint([*found, *map("".join, pairwise(found))])
            or any(word.startswith(self._stems) for word in found)
            or (not text.isascii() and any(each in text.lower() for each in self._fragments))
        )


def terms(text: str) -> frozenset[str]:
    """A set of words, written as a sentence."""
    return frozenset(text.split())


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@functools.lru_cache(maxsize=256)
def _words(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(without_accents(text)))


def words(name: Hashable) -> list[str]:
    """Split a name at punctuation and case changes, without accents.

    >>> words("dateOfBirth"), words("E-Mail 2"), words("prénom")
    (['date', 'of', 'birth'], ['e', 'mail', '2'], ['prenom'])
    """
    return list(_words(str(name)))


def words_but_numbers(name: Hashable) -> list[str]:
    return [word for word in words(name) if not word.isdigit()]


_PEOPLE = terms(
    "user person patient pt pat customer cust client employee emp student stu member mbr owner "
    "contact voter respondent resp participant applicant doctor dr physician surgeon nurse "
    "clinician therapist mother father parent spouse partner husband wife child guardian holder "
    "passenger driver author staff manager supervisor teacher tenant donor subject subj candidate "
    "sender recipient kin nok relative carer caregiver beneficiary insured policyholder cardholder "
    "subscriber borrower buyer seller payee guest resident inmate defendant plaintiff victim "
    "witness suspect offender officer judge attorney lawyer interviewer worker volunteer pupil "
    "player athlete caller visitor attendee claimant decedent individual reviewer leader"
)
_PARTS = terms(
    "first last full given family middle maiden nick legal display preferred birth married real "
    "christian sur fore screen login"
)
_WHOSE_OR_PART = _PEOPLE | _PARTS
_OF_A_NAME = _WHOSE_OR_PART | terms(
    "your my his her their the of s what is please enter and or in print emergency next "
    "complete former previous other alias account billing shipping f l m mid raw clean text q "
    "completo complet completa de del do da du la le cliente paciente persona usuario "
    "empleado alumno famille naissance usage mae pai primer segundo y voller vollstandiger ihr"
)
_NAME = {"name", "names", "nm", "nom", "nombre", "nombres", "nome", "naam", "navn", "namn", "nama"}
_DIRECT = Vocabulary(
    " ".join(f"{word}name {word}sname name{word}" for word in _WHOSE_OR_PART)
    + " surname surnames forename forenames fname lname mname firstnames givennames initials "
    "lastinitial nextofkin ofkin emergencycontact contactperson signature email emails "
    "emailaddress emailaddr phone telephone tel cellphone homephone workphone mobilephone "
    "phonenumber phoneno phonenum telno mobilenumber mobileno cellnumber cellno contactnumber "
    "contactno fax whatsapp wechat msisdn address addr street streetaddress homeaddress "
    "ipaddress ipaddr macaddress ssn socialsecurity passport iban mrn nhsnumber nhsno nino "
    "ninumber nationalid nationalnumber nationalinsurance taxid idcard cardnumber cardno "
    "cardnum ccnum ccnumber creditcardnumber accountnumber accountno imei licencenumber "
    "licensenumber licenceplate licenseplate numberplate driverslicense drivinglicence uuid "
    "guid vorname nachname familienname geburtsname prenom prenoms apellido apellidos cognome "
    "sobrenome voornaam achternaam fornamn efternamn fornavn etternavn nazwisko imie soyad "
    "soyadi nombrecompleto telefon telefonnummer handynummer telefono telefone telefoon celular "
    "correo courriel adresse anschrift strasse direccion domicilio endereco indirizzo dni cpf "
    "curp cedula aadhaar pesel bsn personnummer codicefiscale nric hkid 姓名 名字 姓氏 氏名 "
    "名前 昵称 用户名 联系人 聯絡人 联系方式 负责人 收件人 收货人 监护人 申请人 经办人 身份证 "
    "身份證 身分證 证件号 證件號 社保号 手机 手機 电话 電話 邮箱 郵箱 邮件 微信号 住址 地址 "
    "住所 护照 護照 卡号 车牌 メール 이름 성명 전화 주소 주민등록 фамилия фио отчество телефон "
    "адрес паспорт"
)
_ALONE = {"mobile", "mail", "ip", "login", "nok", "姓", "名", "имя"}
# "email_opt_in" and "address_city" describe a contact detail without holding one.
_ABOUT = Vocabulary(
    "has is type kind count opt optin consent verified valid brand model service bill usage "
    "minutes domain provider city state country region county zip zipcode postal postcode "
    "length calls sent opened clicks frequency relationship relation status price 类型 品牌 "
    "型号 关系"
)
# Those to whom a number is given, and the papers that are one person's.
_NUMBERED = _PEOPLE | terms(
    "account acct acc policy claim case record rec chart file card badge ticket order "
    "invoice booking reservation contract loan licence license membership registration insurance "
    "medicare medicaid tax serial roll payroll personnel reference ref household hh id ident "
    "identity identification docket"
)
_KEY = Vocabulary(
    "id ids identifier pid uid hid idnum idno idcode idnr idperson seqn recno "
    "kundennummer personalnummer matrikelnummer matricula matricule "
    "编号 編號 学号 學號 工号 账号 帐号 病历号 病案号 住院号 门诊号 会员号 客户号 保单号 订单号 "
    + " ".join(
        f"{word}{ending}"
        for word in _NUMBERED
        for ending in ("no", "nr", "nbr", "num", "number", "key", "ref")
    )
)
# Words that merely end in "id".
_NOT_AN_ID = re.compile(
    r".*(?:oid|paid|valid|acid|lipid|fluid|liquid|solid|morbid|covid|grid|gravid|medicaid|arid|kid)"
    r"|(?:first|fin|food|foreign|legal|band|hearing|state|fed|m|r|s|l|br|afr|pl)?aid"
    r"|(?:rap|viv|rig|frig|hum|tim|hybr|orch|aph|cand|splend|stup|luc|tep|dav|madr|plasm|pyram"
    r"|turb|rab|ranc|plac|flacc|pall|torr|horr|flor|sord|squ|forb|outb|sk|sl|eyel"
    r"|am|av|homin|party)id"
)


def _names_a_person(found: list[str]) -> bool:
    """Whether it is a name, and the other words say whose or which part, as in ``Your name``."""
    others = [word for word in found if word not in _NAME]
    return len(others) < len(found) and _OF_A_NAME.issuperset(others)


def reads_as_direct_identifier(name: Hashable) -> bool:
    """Whether the name is that of a person's name, contact detail or official number."""
    found = words_but_numbers(name)
    alone = " ".join(found) or str(name).strip().lower()
    asked = "your" in found  # in "What is your phone number?", "is" marks no yes-or-no column
    about = " ".join(word for word in found if word != "is") if asked else name
    return alone in _ALONE or _names_a_person(found) or (name in _DIRECT and about not in _ABOUT)


def ends_with_a_person(name: Hashable) -> bool:
    """Whether the name's last word is one for a person, as in ``ward_nurse`` or ``Guardian 2``."""
    found = words_but_numbers(name)
    return bool(found) and found[-1] in _PEOPLE


def hints_at_names(name: Hashable) -> bool:
    """Whether a column so called holds people's names if it holds words, as ``LAST`` does."""
    found = words_but_numbers(name)
    return _OF_A_NAME.issuperset(found) and not _WHOSE_OR_PART.isdisjoint(found)


def reads_as_key(name: Hashable) -> bool:
    """Whether the name is that of a key, such as ``id``. Its values say whose key it is.

    >>> [reads_as_key(name) for name in ("cust_no", "PHONEID", "UTILITYID", "thyroid", "unpaid")]
    [True, True, True, False, False]
    """
    if words(name)[:2] in (["pid", "3"], ["pid", "7"]):  # party identification, on so many points
        return False
    return name in _KEY or any(
        len(word) > 3 and word.endswith("id") and not _NOT_AN_ID.fullmatch(word)
        for word in words(name)
    )


def reads_as_identifier(name: Hashable) -> bool:
    """Whether a column of this name may say whose row it is.

    >>> [reads_as_identifier(name) for name in ("patient_id", "Last Name", "paid", "drug_name")]
    [True, True, False, False]
    """
    return reads_as_direct_identifier(name) or reads_as_key(name)


# Not an address or a family's name, which no notice may advise keeping.
_HOUSEHOLD_KEY = re.compile(
    r"(.* )?(hh?|hhld|household|fam(ily)?|dwelling) ?(id|no|nr|num|number|key|code|serial)"
    r"|(id ?)?hh(ld)?|(id )?household"
)


def household_columns(names: Iterable[Hashable]) -> list[Hashable]:
    """Those of the columns that are named as a household's key.

    >>> household_columns(["ori_hid", "Household No", "household_size"])
    ['ori_hid', 'Household No']
    """
    return [name for name in names if _HOUSEHOLD_KEY.fullmatch(" ".join(words(name)))]

"""What a column's name says about it. Nothing here reads a cell, so the answers are public."""

import re
import unicodedata
from collections.abc import Hashable
from itertools import pairwise

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Vocabulary:
    """Terms to find in column names: whole words, or substrings in scripts without spaces.

    A term also matches two neighbouring words, so ``zipcode`` finds ``ZipCode`` and ``zip code``.

    >>> "PatientID" in Vocabulary("id"), "paid" in Vocabulary("id")
    (True, False)
    """

    def __init__(self, terms: str) -> None:
        self._words = {term for term in terms.split() if term.isascii()}
        self._fragments = [term for term in terms.split() if not term.isascii()]

    def __contains__(self, name: Hashable) -> bool:
        found = words(name)
        candidates = [*found, *map("".join, pairwise(found))]
        return not self._words.isdisjoint(candidates) or any(
            fragment in str(name) for fragment in self._fragments
        )


def words(name: Hashable) -> list[str]:
    """Split a name at punctuation and case changes, without accents.

    >>> words("dateOfBirth"), words("E-Mail 2"), words("prénom")
    (['date', 'of', 'birth'], ['e', 'mail', '2'], ['prenom'])
    """
    letters = unicodedata.normalize("NFKD", str(name))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word.lower() for word in _WORD.findall(plain)]


_PEOPLE = (
    "first last full given family middle maiden nick legal display user person patient customer "
    "client employee student member owner contact voter respondent participant applicant doctor "
    "physician mother father parent spouse child guardian holder passenger driver author staff "
    "manager teacher tenant donor subject candidate sender recipient"
)
_DIRECT = Vocabulary(
    " ".join(f"{word}name {word}sname" for word in _PEOPLE.split())
    + " surname forename fname lname email phone telephone tel cellphone phonenumber mobilenumber"
    " mobileno fax ssn socialsecurity passport address addr street iban mrn nhsnumber nhsno nino"
    " nationalid nationalinsurance taxid cardnumber creditcardnumber accountnumber accountno imei"
    " licencenumber licensenumber licenceplate licenseplate driverslicense drivinglicence uuid guid"
    " vorname nachname prenom apellido apellidos telefon telefono adresse direccion dni cpf aadhaar"
    " 姓名 名字 氏名 身份证 手机 电话 電話 邮箱 住址 地址 护照 卡号"
)
_ALONE = {"name", "names", "nom", "nombre", "nome", "naam", "mobile", "mail", "ip", "login"}
# "email_opt_in" and "address_city" describe a contact detail without holding one.
_ABOUT = Vocabulary(
    "has is type kind count opt consent verified valid brand model service bill usage minutes "
    "domain provider city state country region county zip zipcode postal postcode length"
)
_KEY = Vocabulary(
    "id ids identifier pid uid hid userid personid patientid customerid clientid studentid "
    "employeeid memberid subjectid caseid recordid empid custid hhid subjid usubjid ptid seqn "
    "编号 学号 工号 账号 病历号 "
    + " ".join(f"{word}no {word}nbr {word}number {word}key" for word in _PEOPLE.split())
)


def reads_as_direct_identifier(name: Hashable) -> bool:
    """Whether the name is that of a person's name, contact detail or official number."""
    found = [word for word in words(name) if not word.isdigit()]
    return (len(found) == 1 and found[0] in _ALONE) or (name in _DIRECT and name not in _ABOUT)


def reads_as_key(name: Hashable) -> bool:
    """Whether the name is that of a key, such as ``id``. Its values say whose key it is."""
    return name in _KEY


def reads_as_identifier(name: Hashable) -> bool:
    """Whether a column of this name may say whose row it is.

    >>> [reads_as_identifier(name) for name in ("patient_id", "Last Name", "paid", "drug_name")]
    [True, True, False, False]
    """
    return reads_as_direct_identifier(name) or reads_as_key(name)

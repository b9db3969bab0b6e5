"""How identifiers are written: e-mail addresses, numbers, and in free text dates and the like."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from privnb._data._column_names import Vocabulary

EMAILS = "e-mail addresses"
PHONES = "phone numbers"
NATIONAL = "national numbers"
CARDS = "card or account numbers"


@dataclass(frozen=True)
class Detector:
    """One way to write an identifier.

    Attributes
    ----------
    pattern
        In the syntax that RE2 and Python share. It is matched as a whole word. If it holds a cue
        too, the identifier is its group ``it``.
    valid
        A check on the matched text.
    rivals
        For a pattern that other numbers fit by chance, what those look like. The column then has
        to show it as a whole: ``fewest`` different matches or more, and ``share`` of the rivals.
    weak
        No check digit backs it, so a column's name or its other numbers can overrule it.
    header
        The names of the columns to which it is confined.
    """

    kind: str
    pattern: str
    valid: Callable[[str], object] | None = None
    rivals: str | None = None
    fewest: int = 1
    share: float = 0.6
    weak: bool = False
    header: Vocabulary | None = None

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """The valid matches that are not part of a longer word, number or code."""
        word = rf"(?<![0-9A-Za-z])(?<!\d[.-])(?:{self.pattern})(?![0-9A-Za-z]|[.-]\d)"
        found = re.finditer(word, text, re.A)
        return (match for match in found if not self.valid or self.valid(match[0]))


def _digits(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def _luhn(text: str) -> bool:
    """Whether the last digit is Luhn's check digit.

    >>> _luhn("4111 1111 1111 1111"), _luhn("4111 1111 1111 1112")
    (True, False)
    """
    digits = enumerate(map(int, reversed(_digits(text))))
    return sum(sum(divmod(digit << at % 2, 10)) for at, digit in digits) % 10 == 0


def _is_not_round(text: str) -> bool:
    """Amounts and the edges of ranges end in zeros or nines."""
    return not text.endswith(("00000", "99999"))


def _is_card(text: str) -> bool:
    snomed = re.search(r"1000\d{3}1[0-2]\d$", text)  # a namespace, a partition and a check digit
    return _luhn(text) and _is_not_round(text) and not snomed


def _is_iban(text: str) -> bool:
    text = text.replace(" ", "")
    # Written in groups, it may run on into a word in capitals.
    return any(
        int("".join(str(int(sign, 36)) for sign in text[4:end] + text[:4])) % 97 == 1
        for end in {len(text), len(text.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))}
        if end >= 15
    )


def _mod_11(digits: str) -> int:
    """The check digit that NHS and CPF numbers put after these, with weights falling to 2."""
    return -sum(int(digit) * weight for weight, digit in enumerate(reversed(digits), 2)) % 11


def _is_nhs_number(text: str) -> bool:
    return _mod_11(text[:-1]) == int(text[-1])


def _is_cpf(text: str) -> bool:
    return all(_mod_11(text[:at]) % 10 == int(text[at]) for at in (9, 10))


def _is_nir(text: str) -> bool:
    number, key = divmod(int(_digits(text)), 100)
    return key == 97 - number % 97


def _is_dni(text: str) -> bool:
    number = int(_digits(text[:-1].translate(str.maketrans("XYZ", "012"))))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == text[-1]


def _is_not_years(text: str) -> bool:
    return not re.fullmatch(r"((19|20)\d\d[ -]?)+", text)


def _is_international(text: str) -> bool:
    amount = re.fullmatch(r"\+\d{1,3}([ .]\d{3})*[ .]000|\+\d+00000", text)
    return 10 <= len(_digits(text)) <= 17 and not amount


def _is_trunk_dialled(text: str) -> bool:
    # Drug codes and ranges of postal codes also start with a zero.
    code = re.fullmatch(r"\d{4,5}-\d{3,4}-\d\d|\d{5}-0\d{4}", text)
    return 10 <= len(_digits(text)) <= 12 and not code


def _is_long_number(text: str) -> bool:
    date = re.search(rf"(?<!\d)(19|20)\d\d{_MONTH_DAY}$", text)
    return 7 <= len(_digits(text)) <= 19 and _is_not_round(text) and not date


def _number_after(cues: str) -> str:
    """A number that the words before it explain, as in "call her on 5550104477"."""
    fillers = "no|nr|num|number|id|is|was|me|us|him|her|them|back|on|at|号码|号|是|为"
    return rf"(?i:{cues})(?:[ .:#=;_-]|(?i:{fillers})){{0,12}}(?P<it>[A-Z]{{0,2}}{_ANY_NUMBER})"


_ANY_NUMBER = r"\(?\d(?:[ ()-]{0,2}\d){6,18}"
_MONTH_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_LONG = r"[\da-fA-F]{13}"
_NINE_DIGITS = r"[\da-fA-F]{8}\d|\d[\da-fA-F]{8}"
_CODE = r"[A-Z\d]{9}"
_PHONE_HEADER = Vocabulary(
    "phone telephone tel cellphone mobile fax whatsapp telefon telefono telefone 手机 电话 電話"
)
_NATIONAL_HEADER = Vocabulary(
    "ssn socialsecurity nhsnumber nhsno nationalid passport aadhaar cpf dni bsn 身份证 证件号 护照"
)
_CARD_HEADER = Vocabulary("cardnumber cardno ccnum ccnumber iban 卡号")

EMAIL = r"[\pL\pM\pN_]@(?:[\pL\pN][\pL\pM\pN_-]*\.)+\pL{2,}"
UUID = r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
# What holds long runs of digits, or an at sign, and is none of these identifiers.
LOOKALIKES = (
    rf"{UUID}|\b(?:19|20)\d\d-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d)?|\b)"
    r"|\b[0-3]?\d-[0-3]?\d-(?:19|20)\d\d\b"
    # Labels of ranges and prefixes.
    r"|\[\d+(?:00|99), \d+\]|\[\d+, \d+(?:00|99)\]|[<>]=? \d+00\b|\d[\d ()-]*\*{2,}"
    r"|@\dx\.(?:png|jpe?g|gif|webp|svg)\b"
)

_bare_phone = partial(Detector, PHONES, valid=_is_not_round, rivals=_NINE_DIGITS, weak=True)

# A cell counts as the first kind that it holds, since "tel" may precede any number.
NUMBERS = [
    Detector(
        CARDS,
        r"[2-6]\d{3}(?:(?:[ -]\d{4}){3}(?:[ -]\d{3})?|[ -]\d{6}[ -]\d{4,5})",
        lambda text: _is_not_years(text) and (_luhn(text) or _luhn(text[:19])),
        rivals=r"\d{4}[ -]\d{4,6}[ -]\d{4,5}(?:[ -]\d{4}|\d)",
        share=0.3,
    ),
    Detector(
        CARDS,
        r"(?:[456]\d|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|4\d{12}(?:\d{6})?|62\d{15,17}",
        _is_card,
        _LONG,
    ),
    Detector(
        CARDS,
        r"[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)",
        _is_iban,
        rivals=r"[A-Z]{2}\d\d ?[A-Z\d]{4} ?[A-Z\d]{4}|[\dA-F]{15}",
        share=0.3,
    ),
    Detector(
        CARDS,
        _number_after("card|visa|mastercard|amex|卡"),
        lambda text: len(_digits(text)) >= 13 and _is_not_round(text),
    ),
    Detector(CARDS, _ANY_NUMBER, _is_long_number, r"\d", header=_CARD_HEADER),
    # The United States, Brazil, Korea, Italy, Mexico, India and the United Kingdom.
    Detector(NATIONAL, r"\d{3}-\d\d-\d{4}"),
    Detector(NATIONAL, r"\d{3} \d\d \d{4}", rivals=r"\d \d+ \d"),
    Detector(NATIONAL, r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    Detector(NATIONAL, rf"\d\d{_MONTH_DAY}-[1-4]\d{{6}}", rivals=r"\d{6}-\d{7}"),
    Detector(NATIONAL, r"[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]", rivals=r"[A-Z\d]{16}"),
    Detector(NATIONAL, rf"[A-Z]{{4}}\d\d{_MONTH_DAY}[HM][A-Z]{{5}}[A-Z\d]\d"),
    Detector(NATIONAL, r"[A-Z]{3}P[A-Z]\d{4}[A-Z]", rivals=_CODE),
    Detector(NATIONAL, r"[2-9]\d{3} \d{4} \d{4}", _is_not_years, r"\d \d+ \d", weak=True),
    Detector(NATIONAL, r"[A-Z]{2} \d\d \d\d \d\d [A-D]"),
    Detector(NATIONAL, r"[A-Z]{2}\d{6}[A-D]", rivals=_CODE, share=0.9, weak=True),
    # France, China, Spain, Sweden and Canada.
    Detector(
        NATIONAL,
        r"[12] ?\d\d ?[01]\d ?\d\d(?: ?\d{3}){2} ?\d\d",
        _is_nir,
        rf"{_LONG}|\d{{3}} \d{{3}}",
    ),
    Detector(NATIONAL, rf"[1-8]\d{{5}}(?:19|20)\d\d{_MONTH_DAY}\d{{3}}[\dXx]", rivals=_LONG),
    Detector(NATIONAL, r"[\dXYZ]\d{7}-?[A-Z]", _is_dni, r"[A-Z\d]{8}-?[A-Z\d]"),
    Detector(
        NATIONAL,
        rf"(?:19|20)?\d\d{_MONTH_DAY}-\d{{4}}",
        lambda text: _luhn(text[-11:]),
        r"\d{6}-\d{4}",
    ),
    Detector(
        NATIONAL, r"\d{3}[ -]\d{3}[ -]\d{3}", _luhn, r"\d[ -]\d{3}[ -]\d", fewest=3, share=0.9
    ),
    Detector(
        NATIONAL,
        _number_after("ssn|social security|nhs|national|passport|aadhaar|cpf|dni|身份证|证件|护照"),
        _is_long_number,
    ),
    Detector(NATIONAL, _ANY_NUMBER, _is_long_number, r"\d", header=_NATIONAL_HEADER),
    # Bare digits, told by a check digit that holds again and again.
    Detector(NATIONAL, r"\d{9,19}", _is_card, _NINE_DIGITS, fewest=8, share=0.8),
    Detector(NATIONAL, r"\d{10}", _is_nhs_number, _NINE_DIGITS, fewest=8, share=0.8),
    Detector(NATIONAL, r"\d{11}", _is_cpf, _NINE_DIGITS),
    Detector(
        PHONES,
        r"\+[1-9](?:[ ()-]{0,2}\d){8,16}|\+[1-9]\d{0,2}(?:\.\d{1,4}){3,5}",
        _is_international,
    ),
    Detector(
        PHONES,
        r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\) ?-?\d{3}[ .-]?"
        r"|\d{3}[-/]\d{3}-|\d{3}\.\d{3}\.|\d{3} \d{3}-)\d{4}(?:x\d{1,5})?",
    ),
    Detector(
        PHONES,
        r"(?:1 )?\d{3} \d{3} \d{4}|[6-9]\d{4} \d{5}|[679]\d\d(?: \d\d){3}",
        _is_not_round,
        r"\d \d+ \d|\d{4} \d{4}",
    ),
    Detector(
        PHONES,
        r"(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ /-])\d{3,8}(?:[ -]\d{2,4}){0,2}",
        _is_trunk_dialled,
        r"\d{3}[ )/-]+\d{3}",
        share=0.3,
    ),
    Detector(
        PHONES, r"0[1-9](?:(?: \d\d){4}|(?:\.\d\d){4}|(?:-\d\d){4})", rivals=r"(?:\d\d[ .-]){4}\d\d"
    ),
    Detector(
        PHONES,
        r"1[3-9]\d[ -]\d{4}[ -]\d{4}|\(\d\d\) ?\d{4,5}[ -]\d{4}",
        lambda text: _is_not_years(text[-9:]),
    ),
    Detector(
        PHONES,
        _number_after(
            "(?:tele|cell)?phoned?|tel|mobile|mob|cell|call(?:ed)?|ring|text|fax|whatsapp|contact"
            "|电话|電話|手机|联系"
        ),
        _is_long_number,
    ),
    Detector(PHONES, _ANY_NUMBER, _is_long_number, r"\d", header=_PHONE_HEADER),
    _bare_phone(r"(?:86)?1[3-9]\d{9}|0[1-9]\d{8,9}", share=0.9),
    _bare_phone(r"1?[2-9][0-8]\d[2-9]\d{6}", fewest=20, share=0.97),
]

# What follows is for free text, where a false alarm costs a word and not a release. The syntax is
# again that of both RE2 and Python, and case is ignored. Repeats are bounded where they can fail.
_SIGN = r"""[^\s<>()\[\]{},;:"“”@]"""
_WORD = r"[^\s\d,;:.!?()]{1,30}"
_DAY = r"[0-3]?\d(?:st|nd|rd|th|er|\.)?"
_ORDINAL = (
    r"(?:(?:twenty|thirty)[ -]?)?(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven"
    r"|twelf|(?:thir|four|fif|six|seven|eigh|nine)teen|twentie|thirtie)th)"
)
_YEAR = r"(?:1[89]|20)\d\d"
_FULL_MONTH = (
    "january|february|march|april|june|july|august|september|october|november|december|enero"
    "|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre|janvier"
    "|f[ée]vrier|avril|juin|juillet|ao[uû]t|septembre|octobre|novembre|d[ée]cembre|januari?"
    "|februari?|märz|maart|juni|juli|augustus|oktober|dezember|janeiro|fevereiro|março|maio|junho"
    "|julho|setembro|outubro|novembro|dezembro|gennaio|febbraio|aprile|maggio|giugno|luglio"
    "|settembre|ottobre|dicembre"
)
_MONTH = rf"(?:{_FULL_MONTH}|jan|feb|mars?|apr|ma[iy]|mei|jun|jul|aug|sept?|oct|nov|dec)"
_OLD = r"(?:9\d|1[01]\d|ninety(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?)"
_DIGIT_WORD = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double)"
_STREET = "street|road|avenue|ave|lane|boulevard|blvd|terrace|crescent|highway|parkway|plaza"
_ALSO_A_STREET = (
    "st|rd|ln|drive|close|court|ct|way|place|square|gardens|grove|row|hill|circle|mews|walk|park"
    "|green|view|rise|trail|loop|parade|quay|wharf|estate|heights"
)

# A link to one of these sites tells nothing until its path begins.
PLATFORM = (
    r"(?:https?://)?(?:(?:www|m|np|en)\.)?(?:t\.co|bit\.ly|youtu\.be|wikipedia\.org|(?:amazon|facebook"
    r"|github|google|imgur|instagram|linkedin|reddit|tiktok|twitter|x|youtube)\.com)(?:/|$)"
)
AT_SIGN = rf"{_SIGN}{{0,64}}@{_SIGN}{{0,250}}\w"
# Five digits in a row, or seven with separators.
LONG_NUMBER = r"[+(]{0,2}\d(?:(?:[ .()/_-]{0,3}\d){6,}|\d{4,})"
IN_FREE_TEXT = {
    "URL": (
        r"""(?:\b(?:https?|s?ftp|file)://|\bwww\.)[^\s<>"]*[^\s<>".,;:!?)]""",
        r"\b(?:[\w-]{1,63}\.){1,8}"
        r"(?:com|org|net|edu|gov|info|biz|io|co|me|app|dev|xyz|tv|ly|eu|uk|ca|au|de|fr|nl|ru|cn)\b"
        r"""(?:/[^\s<>"]*[^\s<>".,;:!?)])?""",
        r"""\b(?:[\w-]{1,63}\.){1,8}[a-z]{2,12}/[^\s<>"]*[^\s<>".,;:!?)]""",
        r"""(?:\b[a-z]:\\|/home/|/users/)[^\s<>"]*\w""",
    ),
    "EMAIL": (
        r"\b[\w.-]{1,64}(?: at | ?[(\[]at[)\]] ?| @ )[\w-]{1,63}"
        r"(?:(?: dot | ?[(\[]dot[)\]] ?|\.)[a-z]{2,20}){0,3}"
        r"(?: dot | ?[(\[]dot[)\]] ?)[a-z]{2,6}\b",
    ),
    "HANDLE": (
        r"\b(?:insta(?:gram)?|ig|twitter|tiktok|snap(?:chat)?|telegram|discord|skype|handle)"
        r"(?: handle| name| id)?(?:: ?| ?= ?)(?P<it>[\w.#-]{0,40}\w)",
        r"(?:^|[\s(/])u ?/ ?(?P<it>[\w-]{3,40})",
    ),
    "IP": (r"\b\d{1,3}(?:\.\d{1,3}){3}\b", r"\b[\da-f]{1,4}(?:::?[\da-f]{1,4}){3,7}\b"),
    "DATE": (
        rf"\b{_YEAR}[./-][01]?\d[./-][0-3]?\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?\b",
        rf"\b[0-3]?\d ?[./-] ?[0-3]?\d ?[./-] ?(?:{_YEAR}|\d\d)\b",
        rf"\b(?:[0-3]?\d/[01]?\d|[01]?\d/(?:[0-3]?\d|{_YEAR})|{_YEAR}[/-][01]\d)\b",
        r"\b(?:on|am|le|el|since|dob|born) "
        rf"(?P<it>[0-3]?\d[.-][0-3]?\d|(?:the )?{_DAY}[snrt][tdh])\b",
        rf"\b(?:{_DAY}|{_ORDINAL})[ /-]?(?:of |de )?{_MONTH}(?:\.?,?[ /-]?(?:de )?'?\d{{2,4}})?\b",
        rf"\b{_MONTH}\.?[ /-]?(?:the )?(?:{_YEAR}|'\d\d|(?:{_DAY}|{_ORDINAL})(?:,? {_YEAR})?)\b",
        rf"\b(?:{_FULL_MONTH})\b",
        r"\b(?:nineteen|twenty)[ -](?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
        rf"(?:[ -]{_DIGIT_WORD})?|(?:thir|four|fif|six|seven|eigh|nine)teen)\b",
        r"\b(?:in|since|until|last|next|early|late|mid)[ -]"
        r"(?P<it>may|jan|feb|apr|aug|sept?|oct|nov|dec)\b",
    ),
    "AGE": (
        rf"\b(?P<it>{_OLD}(?:\.\d)?(?:st|nd|rd|th)?)[ -]?"
        r"(?:years?|yrs?|y[/.]?o[mf]?|[ymf]|birthday|ans|años|anos|anni|jahre?|jaar)\b",
        rf"\b(?:aged?|turn(?:ed|s|ing)|s?he is|s?he's|i am|i'm)[ :]{{1,2}}(?:of )?(?P<it>{_OLD})\b",
        r"\b(?:ninety(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?|ninetieth|nineties"
        r"|nonagenarian|centenarian|hundredth|hundred(?: and \w{3,9})? years old)\b",
    ),
    "ADDRESS": (
        rf"\b\d{{1,5}}[a-z]?,? (?:{_WORD} (?:[js]r\. )?){{1,3}}(?:{_STREET})\b",
        r"\b(?:at|to|of|from|is|address:?) "
        rf"(?P<it>\d{{1,5}}[a-z]?,? (?:{_WORD} ){{1,2}}(?:{_ALSO_A_STREET}))\b",
        rf"\b(?P<it>\d{{1,5}}[a-z]?,? (?:{_WORD} ){{1,2}}(?:{_ALSO_A_STREET}))(?:,|\r?\n|$)",
        r"\b(?:\d{1,5},? )?(?:rue|calle|avenida|rua|piazza) "
        rf"(?:(?:d[aeou][ls]?|la) ){{0,2}}{_WORD}(?:,? \d{{1,4}})?",
        r"\b(?:p\.? ?o\.? box|box|apt|apartment|suite|flat|unit|psc)\.? ?#?\d{1,5}[a-z]?\b",
        r"\b[a-z]{1,2}\d[a-z\d]? \d[abd-hjlnp-uw-z]{2}\b|\b[a-z]\d[a-z] \d[a-z]\d\b",
        r"-?\b\d{1,3}\.\d{3,12}°?[ns]?,? ?-?\d{1,3}\.\d{3,12}",
    ),
    "ID": (
        UUID,
        r"\b(?:id|mrn|number|patient|badge|room|bed|ext)[.:]? ?#?(?P<it>\d{1,6})\b",
        r"\b(?:password|passcode|username|user name|login|pin)(?: is |: ?| ?= ?)(?P<it>\S*\w)",
    ),
    "NUMBER": (
        r"\b\d{1,4}(?:[ .-]\d{1,4}){2,}\b",
        rf"\b{_DIGIT_WORD}(?:[ ,-]{{1,2}}{_DIGIT_WORD}){{3,}}\b",
    ),
}

"""Codes that stand for no answer, though the file does not declare them missing.

Stata cannot declare 99 missing, and many SPSS files only label it.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

_NO_ANSWER = (
    r"(refused?|declined?) to (answer|say|state)"
    r"|(prefer(s|red)?|(would )?rather) not( to)? (say|answer|disclose)"
    r"|(do|does|did) ?no?t (know|remember|apply|answer)|can ?no?t (say|choose|remember)|not sure"
    r"|not (applicable|answered|ascertained|asked|available|known|stated|reported|recorded)"
    r"|no (answer|response|reply|data|information)|(item )?non ?response|unknown|inapplicable"
    r"|((system|user) )?missing( (data|value))?|(valid|legitimate) skip|not in universe"
    r"|keine (angabe|antwort)|wei(ß|ss) nicht|trifft nicht zu|unbekannt"
    r"|ne sai[st] pas|sans (réponse|objet)|non réponse"
    r"|no (sabe|contesta|responde|aplica)|não (sabe|respondeu|se aplica)"
    r"|non (sa|risponde)|weet niet|geen antwoord"
    r"|不知道|拒绝回答|拒答|不适用|缺失|無回答|わからない"
    r"|отказ от ответа|нет ответа|затрудняюсь ответить"
)
# A visa is refused too, and DK is Denmark.
_OR_AN_ANSWER = r"refus(ed?|al)?|declined|verweigert|skip(ped)?|dk|iap|na|nap|nc|niu|nr|nsp?|rf"
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]|^\W*\d+\W|['\u2019.]")
_SENTINEL = re.compile(r"9+\d|66+|77+|88+")
_OPEN_END = re.compile(  # "99 plus" and "under one year" are amounts
    r"\d\s*(\+|or |and |y)|[a-z<>=≥]\s*\d|\b(plus|under|over|less than|more than)\b", re.IGNORECASE
)


def non_answers(labels: Mapping[Any, str]) -> set[Any]:
    """The codes whose labels say that there is no answer.

    >>> sorted(non_answers({-1: "[-1] Don't know/refused", 1: "Refused surgery", 9: "Refused"}))
    [-1, 9]
    >>> non_answers({1: "Granted", 2: "Refused"})
    set()
    """
    parts = {code: _parts(label) for code, label in labels.items()}
    worded = {code for code in labels if _all_match(f"{_NO_ANSWER}|{_OR_AN_ANSWER}", parts[code])}
    sure = {code for code in worded if parts[code][1:] or _all_match(_NO_ANSWER, parts[code])}
    is_question = bool(sure) or ["yes"] in parts.values()
    answers = labels.keys() - worded

    def stands_apart(code: Any) -> bool:
        if isinstance(code, str):
            return is_question
        return code < 0 or len({code - 1, code + 1} & answers) < (2 if is_question else 1)

    return sure | set(filter(stands_apart, worded))


def _parts(label: str) -> list[str]:
    text = _ASIDE.sub("", label.lower().replace("n/a", "not applicable")).replace("-", " ")
    return [" ".join(part.split()) for part in re.split(r"[/,;]| or ", text)]


def _all_match(pattern: str, parts: list[str]) -> bool:
    return all(re.fullmatch(pattern, part) for part in parts)


def sentinels(labels: Mapping[Any, str], measured: Collection[float]) -> set[Any]:
    """Codes such as 999 and -9 outside a measurement, whatever language their labels are in.

    >>> sentinels({999: "Ei vastausta", 99: "99 or more"}, measured=[18, 90])
    {999}
    """
    if not measured:
        return set()
    low, high = min(measured), max(measured)

    def is_sentinel(code: float, label: str) -> bool:
        if _OPEN_END.search(label):
            return False
        if code < 0:
            return low >= 0 and -code not in labels  # not a scale from -1 to 1
        return code > high + 1 and bool(_SENTINEL.fullmatch(f"{code:.0f}"))

    return {code for code, label in labels.items() if is_sentinel(code, label)}

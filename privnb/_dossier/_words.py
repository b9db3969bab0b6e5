"""Wording that the accounts share, and notices as someone who writes no code can read them."""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

from privnb._dossier._account import ColumnFate
from privnb._reporting._notices import count_of, inflect

_ROOM = 16  # characters for each name in a sentence
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_NAME = "\ue000"  # stands for a quoted name, which may itself look like code
_CODE = re.compile(r"[`_]|\w=|\w\(|(?<!\S)\.[a-z]|\b[a-z]{2,}\.[a-z]{2,}")
_ADVICE = re.compile(r"(If|To|Add|Check|Convert|Make|Measure|Pass|Raise|See|Split|Try|Use)\b")
_GLOSSARY = {
    "`on`": "those that the attacker knows",
    "`population=`": "the stated population",
    r"\bquasi-identifiers\b": "the columns that others may know",
    r"\bclasses\b": "groups",
    r"\bclass\b": "group",
    r"\btokens\b": "codes",
    r"\bG\b": "The network",
}


def people(count: int) -> str:
    return count_of(count, "person", "people")


def named(names: Iterable[Hashable], most: int = 8) -> str:
    """Name columns in a sentence.

    >>> named(["age", "sex", 3]), named("abcde", most=2)
    ('“age”, “sex” and “3”', '“a”, “b” and 3 more')
    """
    quoted = [f"“{name}”" for name in names]
    # Long names take the room of several, but one is always shown.
    most = min(most, max(1, sum(end <= _ROOM * most for end in accumulate(map(len, quoted)))))
    if len(quoted) > most + 1:
        quoted = [*quoted[:most], f"{len(quoted) - most:,} more"]
    return listed(quoted)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def whose_rows(person: Hashable | None) -> str:
    if person is None:
        return "Each row was taken to be a different person."
    return f"People were told apart by {named([person])}."


def tally(columns: Sequence[ColumnFate]) -> str:
    """Count the columns by their fate.

    >>> tally([ColumnFate("a", "removed", ""), ColumnFate("b", "unchanged", "")])
    'Of 2 columns, 1 was removed and 1 was left unchanged.'
    """
    counts: Counter[str] = Counter(column.fate for column in columns)
    words = {"removed": "removed", "altered": "altered", "unchanged": "left unchanged"}
    parts = [
        f"{counts[fate]:,} {inflect(counts[fate], 'was', 'were')} {word}"
        for fate, word in words.items()
        if counts[fate]
    ]
    return f"Of {count_of(len(columns), 'column')}, {listed(parts)}."


def _unquote(quoted: str) -> str:
    with suppress(ValueError, SyntaxError):
        return named([ast.literal_eval(quoted)])
    return quoted


def in_plain_words(notice: str) -> str:
    """What a notice states, without what it then tells the programmer to type.

    >>> in_plain_words("Counted people by 'a=b', which repeats; `person=False` counts rows.")
    'Counted people by “a=b”, which repeats.'
    >>> in_plain_words("Each class is small. Raise k. It helps."), in_plain_words("Pass `k=`.")
    ('Each group is small.', '')
    """
    notice = notice.replace(_NAME, "")
    names = map(_unquote, _QUOTED.findall(notice))
    text = _QUOTED.sub(_NAME, notice)
    for term, plain in _GLOSSARY.items():
        text = re.sub(term, plain, text)
    kept = []
    for sentence in re.split(r"(?<=\.) +", text.strip()):
        if _ADVICE.match(sentence):
            break
        if _CODE.search(sentence):
            statement = re.split(r"[;:] ", sentence)[0]
            kept += [] if _CODE.search(statement) else [f"{statement}."]
            break
        kept.append(sentence)
    return re.sub(_NAME, lambda _: next(names), " ".join(kept))


def notes_from(notices: Iterable[str], *said: str) -> list[str]:
    """Reword notices, but for those that start with what the account has ``said`` already."""
    others = (notice for notice in notices if not notice.startswith(said))
    return [*filter(None, map(in_plain_words, others))]

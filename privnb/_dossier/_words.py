"""Wording that the accounts share, and notices as someone who writes no code can read them."""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

from privnb._dossier._account import ColumnFate
from privnb._reporting._notices import count_of, inflect, reworded

_ROOM = 16  # characters for each name in a sentence
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_FIRST_NAME = 0xF0000  # characters for private use stand for quoted names, which may look like code
_NAME = re.compile("[\U000f0000-\U000ffffd]")
_CODE = re.compile(
    r"`[^`]*`|(?:[\w.]+\([^()]*\)|\w+=[^\s,;:]*?|\w*_\w+|(?<!\S)\.[a-z]+|[a-z]{2,}\.[a-z][\w.]+?)"
    r"(?=[,;:.]?(?: |$))"
)
_ORDERS = (
    "add|change|check|choose|convert|drop|give|label|list|lower|make|name|open|pass|raise|say|see|"
    "set|split|try|use|note that"
)
# An order, or a condition that leads to one and not to a statement.
_ADVICE = re.compile(
    rf"(?:so |then )?(?:{_ORDERS})\b(?! of)|to .*, |`"
    r"|(?:if|unless|for) [^,]*, (?![^,]*\b(?:may|can|could|will|would|is|are)\b)",
    re.IGNORECASE,
)
_FOLLOWS = re.compile(r"(?:It|That|Then|Or)\b")
_GLOSSARY = {
    "`on`": "those that the attacker knows",
    "to `population=`": "to the stated population",
    r"with `attributes=[^`]*`": "with them",
    r"^If people have several rows, pass .*": "Each row was taken to be a different person.",
    r"With k=1": "With groups of one",
    r"\bunder k=(?=\d)": "under ",
    r"\bquasi-identifiers\b": "the columns that others may know",
    r"\bclasses\b(?!, each against)": "groups",
    r"\bclass\b": "group",
    r"\btokens\b": "codes",
    r"^G\b": "The network",
    r"\bG\b": "the network",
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


def _statement(sentence: str) -> str:
    """The clauses of a sentence up to the first that tells the programmer what to do."""
    parts = re.split(r"([;:] )", sentence)
    for at in range(0, len(parts), 2):
        if _ADVICE.match(parts[at]):
            return "".join(parts[: at - 1]) + "." if at else ""
    return sentence


def in_plain_words(notice: str) -> str:
    """All that a notice states, without what it tells the programmer to type.

    >>> in_plain_words("Counted people by 'a=b', which repeats; `person=False` counts rows.")
    'Counted people by “a=b”, which repeats.'
    >>> in_plain_words("Each class is small. Raise k. It helps. Ids leak, as `keep=` is used.")
    'Each group is small. Ids leak, as an option is used.'
    """
    names: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        names.append(_unquote(found[0]))
        return chr(_FIRST_NAME + len(names) - 1)

    text = reworded(_QUOTED.sub(set_aside, _NAME.sub("", notice)), _GLOSSARY)
    kept = ["."]
    for sentence in re.split(r"(?<=[.?]) +", text.strip()):
        is_more_advice = not kept[-1] and _FOLLOWS.match(sentence)
        kept.append("" if is_more_advice else _CODE.sub("an option", _statement(sentence)))
    plain = " ".join(filter(None, kept[1:]))
    return _NAME.sub(lambda found: names[ord(found[0]) - _FIRST_NAME], plain)


def notes_from(notices: Iterable[str], *said: str) -> list[str]:
    """Reword notices, but for those that start with what the account has ``said`` already."""
    others = (notice for notice in notices if not notice.startswith(said))
    return [*filter(None, map(in_plain_words, others))]

"""Templates: a text with holes, and the space of all the ways to fill them."""

import itertools
import math
import re
import string
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from privnb._reporting._notices import list_names
from privnb.errors import InputError

_ALPHABETS = {
    "digits": string.digits,
    "letters": string.ascii_lowercase,
    "capitals": string.ascii_uppercase,
    "hex": string.digits + "abcdef",
    "alphanumeric": string.digits + string.ascii_letters,
}
_MOST_RANDOM_CHARACTERS = 128
_PIECE = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+")
_HOLE = re.compile(r"\{(\w+):([0-9]{1,9})\}")
_EXAMPLE = "'my code is {digits:6}'"


@dataclass(frozen=True)
class Template:
    """One alphabet for each random character, with the ``fixed`` text before, between and after."""

    fixed: tuple[str, ...]
    alphabets: tuple[str, ...]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.alphabets))

    @property
    def bits(self) -> float:
        return math.log2(self.size)

    def count_mismatches(self, texts: Collection[str]) -> int:
        """Count the texts that this template cannot make."""
        holes = [f"[{alphabet}]" for alphabet in self.alphabets]
        pieces = zip(map(re.escape, self.fixed), [*holes, ""], strict=True)
        pattern = re.compile("".join(text + hole for text, hole in pieces))
        return sum(pattern.fullmatch(text) is None for text in texts)

    def sample(self, n: int, rng: np.random.Generator, avoid: Collection[str] = ()) -> list[str]:
        """Draw ``n`` different texts, all equally likely, none of which is in ``avoid``."""
        avoid = set(avoid)
        form = "%s".join(text.replace("%", "%%") for text in self.fixed)
        if self.size <= 2 * (n + len(avoid)):  # redrawing would take ever longer
            every = (form % filling for filling in itertools.product(*self.alphabets))
            free = [text for text in every if text not in avoid]
            return [free[place] for place in rng.permutation(len(free))[:n]]
        found: dict[str, None] = {}
        while missing := n - len(found):
            columns = [rng.choice(list(each), missing).tolist() for each in self.alphabets]
            texts = (form % filling for filling in zip(*columns, strict=True))
            found.update((text, None) for text in texts if text not in avoid)
        return list(found)


def parse_template(template: Any) -> Template:
    """Read a template. Errors give positions and quote nothing, as it may hold a real secret.

    >>> parse_template("{{pin}} {digits:2}!")
    Template(fixed=('{pin} ', '', '!'), alphabets=('0123456789', '0123456789'))
    """
    if not isinstance(template, str):
        raise InputError(f"template must be text, such as {_EXAMPLE}.")
    fixed, alphabets = [""], list[str]()
    for piece in _PIECE.finditer(template):
        text, hole = piece[0], _HOLE.fullmatch(piece[0])
        if text in ("{{", "}}"):
            fixed[-1] += text[0]
        elif text[0] not in "{}":
            fixed[-1] += text
        elif hole is None or hole[1] not in _ALPHABETS or not int(hole[2]):
            raise InputError(
                f"template has a malformed hole at character {piece.start() + 1}. Write a kind and "
                f"a length, as in {_EXAMPLE}. The kinds are {list_names(_ALPHABETS)}. For a brace "
                "itself, write it twice."
            )
        elif len(alphabets) + int(hole[2]) > _MOST_RANDOM_CHARACTERS:
            raise InputError(
                f"template has more than {_MOST_RANDOM_CHARACTERS} random characters, which is "
                "the limit. Shorten its holes."
            )
        else:
            alphabets += [_ALPHABETS[hole[1]]] * int(hole[2])
            fixed += [""] * int(hole[2])
    if not alphabets:
        raise InputError(f"template has no hole for the secret. Add one, as in {_EXAMPLE}.")
    return Template(tuple(fixed), tuple(alphabets))

"""What a file says about a column besides its name: a variable label, or a survey's question."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

from privnb._data._column_names import words

_LONGEST_TOPIC = 6  # words
_LONGEST_READ = 300  # characters
_NUMBERING = re.compile(r"\s*[A-Za-z]{0,3}\d+[a-z]?[.):]?\s+")
_ASKING = re.compile(
    r"(please )?((what|which)( of (the following|these))?( best)? (is|are|was|describes) (your|the)"
    r"|(enter|select|choose|specify|indicate|give|provide|state|tell us|write)( in)? (your|the)"
    r"|(in |on )?(what|which)(?= \w+ (do|were|are) you (live|born|work|identify))) "
)
_IDIOMS = {
    "age": re.compile(r"how old (are|is|were)\b"),
    "residence": re.compile(r"where (do|did) you (\w+ )?(live|grow up)|where were you born"),
    "birth date": re.compile(r"when were you born"),
    "height": re.compile(r"how tall\b"),
    "job": re.compile(r"what do you do for a living|where do you work"),
}
_LINKS = re.compile(r" (?:of|at|in|for|with|to|on|by|from) ")
_VAGUE = re.compile(
    r"(?:(?:^| )(?:group|status|code|area|level|category|band|range|type|highest|years|identity"
    r"|background|origin|completed|attainment|title|number|\d+))+$"
)
_ADDRESSING = {"you", "your", "i", "my", "we", "how"}


class VariableLabels(dict[Hashable, str]):
    """Labels by column. pandas copies ``attrs`` at every step, which thousands would slow."""

    def __deepcopy__(self, _: Any) -> "VariableLabels":
        return self


def label_of(data: Any, name: Hashable) -> str:
    """The label that ``privnb.read`` left in the ``attrs`` of a table or its column, or ``""``."""
    labels = getattr(data, "attrs", {}).get("labels")
    label = labels.get(name) if isinstance(labels, Mapping) else None
    return label[:_LONGEST_READ] if isinstance(label, str) else ""


def topic_of(label: str) -> str:
    """The few words that would name the column, or ``""`` if the label only mentions things.

    >>> [topic_of(label) for label in ("Q3. What is your gender?", "How old are you?", "Zip code")]
    ['gender', 'age', 'zip code']
    >>> topic_of("How safe do you feel in your town?")
    ''
    """
    numbered = _NUMBERING.match(label)
    label = re.split(r"[?(]| - ", label[numbered.end() if numbered else 0 :])[0]
    if re.search("[\u0400-\uffff]", label):  # `words` finds none in other scripts
        return label if len(label) <= 4 * _LONGEST_TOPIC else ""
    text = " ".join(words(label))
    for topic, idiom in _IDIOMS.items():
        if idiom.match(text):
            return topic
    asked = _ASKING.match(text)
    found = (re.sub(r" (do|were|are) you .*", "", text[asked.end() :]) if asked else text).split()
    if len(found) > _LONGEST_TOPIC or not (asked or _ADDRESSING.isdisjoint(found)):
        return ""
    return " ".join(found)


def head_of(topic: str) -> str:
    """The word that the topic is about, as far as English word order tells.

    >>> [head_of(each) for each in ("age group", "years of age", "country music liking")]
    ['age', 'age', 'liking']
    """
    parts = (_VAGUE.sub("", part).split() for part in _LINKS.split(topic))
    return next((found[-1] for found in parts if found), "") if topic.isascii() else topic

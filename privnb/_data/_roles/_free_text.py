"""Whether a column holds what somebody wrote, rather than labels that were picked from a list."""

import re

import numpy as np

from privnb._data._column_names import Vocabulary, words
from privnb._data._roles._names_in_cells import has_full_name, is_stock_phrase, names_things
from privnb._data._roles._profile import RARE, Profile
from privnb._data._roles._traits import is_date

_MANY = 20  # different values
_LONGEST_STOCK = 4  # words

_NOTES = Vocabulary(
    "note notes comment comments remark remarks memo narrative freetext verbatim specify notas "
    "observaciones comentario comentarios commentaire commentaires bemerkung bemerkungen notiz "
    "notizen kommentar 备注 備註 備考 留言"
)
_PROSE = Vocabulary("description feedback message text details summary review story 描述 说明")
# A label names a thing. A story has people in it, who do things.
_STORY = re.compile(
    r"(?i:\b(?:my|me|we|our|he|she|his|her|him|they|their|was|were|has|had|said|says|told|asked"
    r"|called|rang|spoke|phoned|lives|moved|wants|visited|please|wife|husband|daughter|son|mum|mom|dad"
    r"|neighbou?r|pt)\b)|\bI (?:am|have|[a-z]+ed)\b|\b(?:Mrs?|Ms|Dr)\b\.? [A-Z]"
)
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_CHINESE_STORY = re.compile("我|她|(?<!其)他|先生|女士|患者|家属|妻子|丈夫|儿子|女儿|联系|来电")


def _count_words(text: str) -> int:
    """Count words, of which Chinese has one to about two signs."""
    return max(len(text.split()), len(_CHINESE.findall(text)) // 2)


def holds_free_text(profile: Profile) -> bool:
    texts, holders = profile.word_values
    if not texts or all(map(is_date, texts)):
        return False
    lengths = np.array([_count_words(text) for text in texts])
    if profile.name in _NOTES and words(profile.name)[-1:] not in (["type"], ["status"]):
        return bool(lengths.max() > 1 or holders.min() < RARE)

    labels = names_things(profile)
    varied = profile.distinct > 0.5 * profile.holders.sum()
    wordy = (lengths >= (3 if profile.name in _PROSE else 8)).mean() > 0.5
    if varied and wordy and (not labels or profile.distinct >= _MANY):
        return True
    stories = (lengths >= 4) & [
        bool(_STORY.search(text) or _CHINESE_STORY.search(text)) for text in texts
    ]
    if len(texts) >= _MANY and stories.mean() >= 0.25:
        return True
    rare, uncommon = holders < RARE, profile.uncommon
    if any(has_full_name(texts[at]) for at in np.flatnonzero(stories & uncommon)):
        return True  # under any header, as people write what they must wherever there is room
    tiny = rare.all() and profile.rows.sum() > 0.5 * len(profile.column)
    if labels or tiny or not uncommon.any():
        return False
    if rare.any() and stories[rare].mean() >= 0.25:
        return True
    own = (holders <= 1) & (lengths >= 3)
    if own.sum() >= max(_MANY, 0.8 * rare.sum()):
        return True

    # Answers that were written in, where everybody else left a blank or a stock phrase.
    usual = np.flatnonzero(~uncommon)
    if not all(lengths[at] <= _LONGEST_STOCK and is_stock_phrase(texts[at]) for at in usual):
        return False
    return bool(stories[uncommon].mean() >= 0.25 or own.sum() >= max(3, 0.8 * rare.sum()))

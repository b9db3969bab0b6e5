"""The further header rows that survey tools write, which are no people."""

import re
from dataclasses import dataclass, field

from privnb._io._reading._layout._grid import Body, Row, all_labels, filled_cells, is_value

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:""")
_RESPONDENT = re.compile(r"respondent[ _]?id", re.IGNORECASE)
_QUESTION = re.compile(r"(?s)(\S+\s+){2,}\S*\?|.{3,}\uff1f")  # "forty?" is an answer
_ONE_ANSWER = ("Response", "Open-Ended Response")
_QUALTRICS_NAMES = {"startdate", "enddate", "responseid", "recordeddate", "ipaddress"}


@dataclass(frozen=True)
class Header:
    names: Row
    depth: int = 1  # in rows
    questions: Row = field(default_factory=list)


def survey_header(names: Row, below: list[Row], like_release: bool) -> Header | None:
    """The whole header, if the rows below the names continue it."""
    if not below:
        return None
    second, body = below[0], Body(below[1:])
    if _is_import_row(second):
        return Header(names, 2)
    if body.rows and _is_import_row(body.rows[0]):
        return Header(names, 3, second)
    if _lists_choices(names, second, body, like_release):
        return Header(_name_choices(names, second), 2)
    if _asks_questions(names, second, body, like_release):
        return Header(names, 2, second)
    return None


def _is_import_row(row: Row) -> bool:
    """Whether it is the third row of Qualtrics' header."""
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in row) > len(filled_cells(row))


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).casefold()


def _asks_questions(names: Row, second: Row, body: Body, like_release: bool) -> bool:
    """Whether the second row is question text, as in Qualtrics' workbooks and older exports."""
    if second == names:
        return False
    if any(
        _letters(cell) in _QUALTRICS_NAMES and _letters(name) in (_letters(cell), "v1")
        for name, cell in zip(names, second, strict=True)
    ):
        return True
    if (
        not all_labels(second)
        or len(filled_cells(second)) < len(filled_cells(names))
        or body.echoes(second)
    ):
        return False
    asked = any(
        _QUESTION.fullmatch(cell) and body.holds_values(place) for place, cell in enumerate(second)
    )
    return asked and not like_release


def _lists_choices(names: Row, second: Row, body: Body, like_release: bool) -> bool:
    """Whether the second row is SurveyMonkey's: empty under the id, and then the choices."""
    if not names[0] or second[0] or not any(second) or len(body.column(0)) < len(body.rows):
        return False
    spanned = [place for place, name in enumerate(names) if not name and body.column(place)]
    one_answer = any(
        cell in _ONE_ANSWER and cell not in body.column(place) for place, cell in enumerate(second)
    )
    if _RESPONDENT.fullmatch(names[0]):
        unnamed = any(cell and not name for name, cell in zip(names, second, strict=True))
        return one_answer or unnamed
    if like_release or len(filled_cells(names)) < 2 or any(map(is_value, names)):
        return False
    if one_answer:
        return True
    ticked = any(set(body.column(place)) == {second[place]} for place in spanned)
    under_spans = bool(spanned) and all(second[place] for place in spanned)
    return under_spans and all_labels(second) and (ticked or body.contrast(second) > 0)


def _name_choices(questions: Row, choices: Row) -> Row:
    """Name each column by its question and its choice.

    >>> _name_choices(["Id", "Smokes", "Pets", ""], ["", "Response", "Cat", "Dog"])
    ['Id', 'Smokes', 'Pets - Cat', 'Pets - Dog']
    """
    names, question = [], ""
    for written, choice in zip(questions, choices, strict=True):
        question = written or question
        plain = not choice or choice in _ONE_ANSWER
        names.append((question if choice else written) if plain else f"{question} - {choice}")
    return names

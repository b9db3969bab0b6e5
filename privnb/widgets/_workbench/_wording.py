"""The library's advice, for arguments that the workbench sets in other ways than by one control."""

from privnb._reporting._notices import reworded
from privnb.widgets._workbench._people import EACH_ROW
from privnb.widgets._workbench._statistics._question import FIND_RANGE

TYPED = "plain values, for analysis"
REAL_TOTAL = "Total is a category like any other"
_KNOWN_OR_DROP = "Choose 'others know it' or 'drop it' for it"
_REWORDED = {
    # Releases
    r"Use method='mondrian', output='typed'": f"Set 'method' to {TYPED!r}",
    r'Make it with `output="typed"`': f"Set 'method' to {TYPED!r}",
    r"Make bands first, with df\.priv\.generalize, or move the column to qi=": _KNOWN_OR_DROP,
    r"Move the column to qi=, or list there only.*": f"{_KNOWN_OR_DROP}.",
    r"give anonymize household=(.*), which counts it, or add keep=.*": (
        r"set \1 to 'household id', which counts it."
    ),
    r"give anonymize their id as household=.*": "set their id to 'household id', which counts it.",
    r"^weights must be": "A survey weight must be",
    r"Give each row the number of people that it stands for, or drop those rows": _KNOWN_OR_DROP,
    r"leave `?household=`? out": "choose 'drop it' for the household id",
    r"add (.*) to `qi=`, with `weights=False, output='typed'`": (
        rf"set \1 to 'others know it', and 'method' to {TYPED!r}"
    ),
    r"To keep more, (?:make bands|merge values|list fewer).*": (
        "To keep more, choose 'drop it' for some columns, or another 'method'."
    ),
    r"List in qi= only those that others may know": "Choose 'drop it' for some",
    r"Take (it|some) out of the formula.*": r"Untick \1.",
    # Tables
    r"; `person=False` counts rows": "",
    r"Make bands first, as with .*": "Type a width, such as 10, in its box 'in bands of'.",
    r"Use longer periods, as with .*": "Choose longer periods in its list.",
    r"Group its values first, or leave it out of by": "Choose another column",
    r"Group the column with the most, as with df\.priv\.generalize,": "Use wider bands,",
    r"Leave it out of by\b": "Choose another column",
    r"Add it to by, and leave values out": "Count people by it, and set 'add up' to nothing",
    r"drop them\. Otherwise rename it, as with .*": (
        f"delete them from your file. Otherwise tick {REAL_TOTAL!r}."
    ),
    r"or ask for two tables: by=.*": "or make two tables, with one of them in each.",
    r"Leave values out": "Set 'add up' to nothing",
    r"whose totals give each: by=.*": "whose totals give each.",
    # Statistics, and any tab
    r"(?:pass|use) `?person=False`?(?: if each row is a(?: different)? person)?": (
        f"set 'whose row' to {EACH_ROW!r}"
    ),
    r"Take it out of sensitive=": "Choose 'drop it' for it",
    r"Leave that out with df\.drop.*": "Choose 'drop it' for that.",
    r", or pass overwrite=True to replace it": "",
    r" for the rows, or with \.html or \.json for the report": "",
    r"max_rows= and max_groups=": "max_rows=",
    r"[Pp]ass max_rows=": "fill in 'rows a person'",
    r"pass bounds= to choose them": f"untick {FIND_RANGE!r} to choose them",
    r"Name fewer columns, raise eps, or fill in the range that you know: .*": (
        f"Raise eps, or untick {FIND_RANGE!r} and type the range that you know."
    ),
    r"list the groups with keys=": "type the groups under 'groups'",
    r"Start a budget that has a delta, .*\)\. ": "",
    r"max_rows=(\d+), max_groups=(\d+)": r"\1 rows in each of \2 groups",
    r"max_rows=(\d+)": r"\1 rows",
    r"max_groups=(\d+)": r"\1 groups",
    r"\b1 (row|group)s\b": r"1 \1",
    r"\. fill in": ". Fill in",
    r"^keys ": "'groups' ",
}


def in_screen_words(message: str) -> str:
    """Reword a message of the library for the workbench's controls.

    >>> in_screen_words("'pay' is blank for everyone. Take it out of sensitive=.")
    "'pay' is blank for everyone. Choose 'drop it' for it."
    """
    return reworded(message, _REWORDED)

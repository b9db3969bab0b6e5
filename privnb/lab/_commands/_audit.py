"""``privnb audit``: say who can be singled out in a file."""

import argparse
import json

import privnb
from privnb._checks import check_count
from privnb._io._saving import as_path, sparing_data, write_text
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._views import as_page
from privnb.errors import InputError
from privnb.lab._commands._shared import (
    COLUMNS,
    FAILED,
    PASSED,
    Commands,
    add_command,
    add_reading_options,
    named_columns,
    names_of,
    read_table,
    tell,
)

_FORMAT_OF_SUFFIX = {".txt": "text", ".json": "json", ".html": "html", ".htm": "html"}


def add_parser(commands: Commands) -> None:
    audit = add_command(commands, "audit", "Say who can be singled out in a data file.")
    audit.add_argument("file", metavar="FILE")
    audit.add_argument("--qi", **COLUMNS, help="what an attacker may know (default: guessed)")
    audit.add_argument("--sensitive", **COLUMNS, help="what an attacker wants to learn")
    whose = audit.add_mutually_exclusive_group()
    whose.add_argument("--person", metavar="COLUMN", help="the column that says whose row it is")
    whose.add_argument("--no-person", action="store_true", help="count each row as a person")
    audit.add_argument("-k", "--k", type=int, help="count people in smaller classes (default: 5)")
    audit.add_argument("--min-k", type=int, metavar="K", help="exit with 1 if a class is smaller")
    audit.add_argument("--population", type=int, metavar="N", help="how many the file samples from")
    audit.add_argument("--weights", metavar="COLUMN", help="the column of survey weights")
    audit.add_argument("--household", metavar="COLUMN", help="the column that housemates share")
    audit.add_argument("--format", choices=["text", "json", "html"], help="default: text")
    audit.add_argument("-o", "--output", metavar="FILE", help="write to a .txt, .json or .html")
    audit.add_argument("--overwrite", action="store_true", help="replace FILE, whatever it is")
    add_reading_options(audit)
    audit.set_defaults(run=run)


def _format(options: argparse.Namespace) -> str:
    """Choose the report's format, before the work, and refuse to put it over a data file."""
    if options.output is None:
        return str(options.format or "text")
    output = as_path(options.output)
    if output.resolve() == as_path(options.file).resolve():
        raise InputError("--output names the data file. Choose another name.")
    if output.suffix.lower() not in _FORMAT_OF_SUFFIX:
        raise InputError(
            f"--output takes a name that ends in one of {list_names(_FORMAT_OF_SUFFIX)}."
        )
    return str(options.format or _FORMAT_OF_SUFFIX[output.suffix.lower()])


def run(options: argparse.Namespace) -> int:
    kind = _format(options)
    least = 1 if options.min_k is None else check_count(options.min_k, "--min-k")
    table, _ = read_table(options.file, options)
    known = names_of(table)
    report = privnb.table.audit(
        table,
        named_columns(known, options.qi),
        sensitive=named_columns(known, options.sensitive),
        person=False if options.no_person else known.get(options.person, options.person),
        k=(options.min_k or 5) if options.k is None else options.k,
        population=options.population,
        weights=known.get(options.weights, options.weights),
        household=known.get(options.household, options.household),
    )
    if kind == "html":
        # Character references, so that the page is right in any console's encoding.
        page = as_page("Privacy audit", report._repr_html_())
        text = page.encode("ascii", "xmlcharrefreplace").decode()
    else:
        text = f"{json.dumps(report.to_dict(), indent=2) if kind == 'json' else repr(report)}\n"
    if options.output is None:
        print(text, end="")
    else:
        output = as_path(options.output)
        with sparing_data(output, report, options.overwrite, "--overwrite"):
            write_text(output, text)
    if report.k < least:
        tell(f"the smallest class has {count_of(report.k, 'person', 'people')}, not {least}.")
        return FAILED
    if options.min_k and report.identifiers:
        tell(
            f"note: --min-k is met, but {list_names(report.identifiers)} may name people outright."
        )
    return PASSED

"""The ``privnb`` command. It exits with 0 if all is well, 1 if a check fails and 2 on an error."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

import privnb
from privnb.errors import CheckFailed, PrivnbError
from privnb.lab._commands import _audit, _lab, _release, _scrub
from privnb.lab._commands._shared import ERROR, FAILED, INTERRUPTED, tell

_QUOTED_VALUE = re.compile(
    r"""(invalid \S+ value|invalid choice|explicit argument):? (['"]).*?\2"""
)
_OPTION = re.compile(r"--[a-z-]{1,13}(?==|$)")


class _Parser(argparse.ArgumentParser):
    """Repeats no value that was typed. One may be a secret key, and a job's errors are mailed."""

    def error(self, message: str) -> NoReturn:
        super().error(_QUOTED_VALUE.sub(r"\1", message))

    def refuse_unknown(self, words: list[str]) -> NoReturn:
        names = [found[0] for word in words if (found := _OPTION.match(word))]
        message = f"unrecognised arguments: {' '.join(names) or 'there are too many'}"
        if any("key" in name for name in names):
            message += ". The key is never an argument: use --key-file FILE, or set PRIVNB_KEY."
        self.error(message)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a column name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, others = parser.parse_known_args(argv)
    if others and options.command != "lab":
        parser.refuse_unknown(others)
    options.others = others
    try:
        return int(options.run(options))
    except PrivnbError as error:
        tell(f"error: {error}")
        return FAILED if isinstance(error, CheckFailed) else ERROR
    except (OSError, MemoryError) as error:  # a traceback would exit with 1, as a failed check does
        tell(f"error: {str(error) or 'There is not enough memory.'}")
        return ERROR
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> _Parser:
    parser = _Parser(
        prog="privnb",
        description="A privacy workbench for JupyterLab.",
        epilog="Exit status: 0 if all is well, 1 if a check fails, 2 on an error.",
    )
    parser.add_argument("--version", action="version", version=f"privnb {privnb.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for command in (_lab, _audit, _release, _scrub):
        command.add_parser(commands)
    return parser

"""``privnb release``: a release and its dossier, month after month."""

from privnb.lab._commands._release._command import add_parser

__all__ = ["add_parser"]

"""Refusing a release that would undo one in a folder nearby."""

from pathlib import Path

from privnb.errors import InputError
from privnb.study._release._stored._folder import read_manifest
from privnb.study._release._stored._lineage import Lineage

_HARM = "Whoever had both could narrow people's traits to under k."


def _releases_beside(path: Path) -> list[tuple[str, Lineage]]:
    """The folders that hold a release, the furthest in its series first, and then the newest."""
    parent = path.resolve().parent if path.name in ("", "..") else path.parent
    try:
        folders = [each for each in parent.iterdir() if not each.name.startswith(".")]
    except OSError:
        return []
    found = []
    for folder in folders:
        try:
            lineage = Lineage.from_json(read_manifest(folder)["lineage"])
            found.append((len(lineage.releases), folder.stat().st_mtime, str(folder), lineage))
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return [(folder, lineage) for _, _, folder, lineage in sorted(found, reverse=True)]


def check_target(path: Path, lineage: Lineage) -> None:
    """Refuse to save beside a release of the same people that this one does not follow."""
    for folder, other in _releases_beside(path):
        if lineage.undoes(other):
            unrelated = " For other people with the same ids, use another secret key."
            raise InputError(
                f"Nothing was saved. {folder!r} holds a release with the same secret key and some "
                f"of the same ids, and this one does not continue from it. {_HARM} Make this one "
                f"with anonymize(k, key, previous={folder!r}). If nobody will ever have both, "
                "delete that folder, or save this one somewhere that is not beside it."
                + ("" if lineage.forks_from(other) else unrelated)
            )


def check_previous(path: Path, lineage: Lineage) -> None:
    """Refuse to continue from a folder twice, unless the result is the same."""
    for folder, other in _releases_beside(path):
        if lineage.releases[-2] in other.releases and lineage.forks_from(other):
            raise InputError(
                f"{folder!r} has already continued from {str(path)!r}, and differs from this "
                f"release. {_HARM} Pass previous={folder!r}. If it was never shared, delete it."
            )

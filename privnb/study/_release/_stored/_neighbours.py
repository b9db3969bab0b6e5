"""Refusing a release that would undo one in a folder nearby."""

from pathlib import Path

from privnb.study._questions import question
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
            unrelated = "" if lineage.forks_from(other) else unrelated
            raise question(
                f"Nothing was saved. {folder!r} holds a release with the same secret key and some "
                f"of the same ids, and this one does not continue from it. {_HARM} If nobody will "
                "ever have both, delete that folder, or save this one somewhere that is not "
                f"beside it.{unrelated}",
                f"Otherwise make this one with anonymize(k, key, previous={folder!r}).",
                {"previous": folder},
            )


def check_previous(path: Path, lineage: Lineage) -> None:
    """Refuse to continue from a folder twice, unless the result is the same."""
    for folder, other in _releases_beside(path):
        if lineage.releases[-2] in other.releases and lineage.forks_from(other):
            raise question(
                f"{folder!r} has already continued from {str(path)!r}, and differs from this "
                f"release. {_HARM} If it was never shared, delete it.",
                f"Pass previous={folder!r} if it was.",
                {"previous": folder},
            )

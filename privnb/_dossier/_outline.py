"""What the page says, as plain data. Each finding goes under the release that it examined."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from privnb._dossier._account import Account, Finding, Handover
from privnb._dossier._files import CHECKED, ListedFile
from privnb._dossier._words import listed, named
from privnb._reporting._notices import inflect

_MOST_UNCHANGED = 16
_NO_RELEASE = (
    "No release is described here. These results measure data or models, not necessarily the "
    "same ones, and nothing here says that any file was protected."
)
_GENERAL_LIMITS = (
    "An attack that fails proves nothing: someone who knows more, or tries harder, may succeed.",
    "privnb knows nothing of consent, contracts, or how the recipient keeps the data. This dossier "
    "is no legal opinion, and does not say that any law or standard is met.",
)


class Line(NamedTuple):
    """A few sentences. They are ``marked`` if a signer should weigh them."""

    text: str
    marked: bool = False


Rows = dict[str, list[Line]]


@dataclass(frozen=True)
class Outline:
    """``summaries`` and ``columns`` are by the title of a release, and ``titles`` by its place."""

    alerts: list[Line]
    summaries: dict[str, Rows]
    limits: list[str]
    columns: dict[str, list[tuple[str, str, Line]]]
    elsewhere: Rows
    notes: Rows
    titles: dict[int, str]


def _lines(texts: Iterable[str], marked: bool = False) -> list[Line]:
    return [Line(text, marked) for text in dict.fromkeys(texts) if text]


def _titles(accounts: Sequence[Account]) -> dict[int, str]:
    titles = {at: each.title for at, each in enumerate(accounts) if isinstance(each, Handover)}
    names = [*titles.values()]
    return {
        at: f"{title} {names[: place + 1].count(title)}" if names.count(title) > 1 else title
        for place, (at, title) in enumerate(titles.items())
    }


def _examined(finding: Finding, fingerprints: Iterable[str | None]) -> list[str | None]:
    return [each for each in fingerprints if each is not None and each in finding.subjects]


def _verdict(finding: Finding) -> Line:
    """Whatever weakened an attack that found nothing is said in the same breath."""
    if finding.role != "attack" or finding.alarming:
        return Line(finding.text, bool(finding.alarming))
    return Line(" ".join([finding.text, *finding.notes]), finding.alarming is None)


def _further_notes(findings: Iterable[Finding]) -> list[str]:
    return [note for each in findings for note in each.notes if note not in _verdict(each).text]


def _reported(finding: Finding, release: Handover, text: str) -> str:
    tables = [*filter(None, map(release.parts.get, _examined(finding, release.parts)))]
    alone = "" if finding.role == "cost" else " alone"  # an analysis also reads people's traits
    where = f", in {named(tables)}{alone}" if tables else ""
    return f"{finding.title}{where}: {text}"


def _unchanged(release: Handover) -> list[Line]:
    columns = [each for each in release.columns if each.fate == "unchanged"]
    names = [f"{each.table}.{each.name}" if each.table else each.name for each in columns]
    rare = ", but for rare ones" * any(each.table for each in columns)
    slight = [each.name for each in release.columns if each.slight]
    texts = (
        f"{named(names, _MOST_UNCHANGED)}. The recipient sees the true values{rare}." * bool(names),
        f"Nearly unchanged: {named(slight)}." * bool(slight),
    )
    return _lines(texts, marked=True)


def _file_lines(files: Sequence[ListedFile], any_named: bool) -> list[Line]:
    if not files:
        text = "privnb has no record of saving this, so no file is vouched for."
        return [Line(text + " Files that the preparer named are listed below." * any_named, True)]
    by_status = defaultdict(list)
    for file in files:
        by_status[file.status].append(file.name)
    words = {
        "as saved": "As privnb wrote {them}: {names}.",
        "changed": "Changed since privnb wrote {them}, and so not checked: {names}.",
        "missing": "No longer where privnb wrote {them}, and so not checked: {names}.",
        "exported": "Saved by the preparer, with exactly this data: {names}.",
        "added": "In the folder, but not written or checked by privnb: {names}.",
    }
    return [
        Line(
            words[status].format(them=inflect(len(names), "it", "them"), names=named(names, 3)),
            status not in CHECKED,
        )
        for status, names in by_status.items()
    ]


def _summary(release: Handover, findings: Sequence[Finding], files: list[Line]) -> Rows:
    def found(role: str) -> list[Line]:
        verdicts = [(each, _verdict(each)) for each in findings if each.role == role]
        return [Line(_reported(each, release, text), marked) for each, (text, marked) in verdicts]

    measured = found("cost") + _lines(_reported(f, release, f.cost) for f in findings if f.cost)
    untried = Line("No analysis was run on it and compared with the original.")
    return {
        "The data": _lines([release.data]),
        "What was done": _lines([release.done]),
        "Released unchanged": _unchanged(release),
        "What was checked": _lines(release.checks) + found("audit"),
        "Risks that remain": _lines(release.risks, marked=True),
        "What attacks found": found("attack")
        or [Line("Not attacked, beyond the checks above.", True)],
        "Cost to the analysis": _lines(release.costs) + (measured or [untried]),
        "Files": files,
    }


def _summary_of_findings(findings: Sequence[Finding]) -> Rows:
    def found(*roles: str) -> list[Line]:
        verdicts = [(each.title, _verdict(each)) for each in findings if each.role in roles]
        return [Line(f"{title}: {text}", marked) for title, (text, marked) in verdicts]

    costs = found("cost") + _lines(f"{each.title}: {each.cost}" for each in findings if each.cost)
    return {
        "The data": _lines(each.data for each in findings) or [Line("Not recorded.")],
        "What was done": [Line("Not recorded.")],
        "What was checked": found("audit", "background") or [Line("Nothing was audited.")],
        "What attacks found": found("attack") or [Line("Not attacked.", True)],
        "Cost to the analysis": costs or [Line("Not measured.")],
    }


def _combination_alerts(releases: dict[str, Handover]) -> list[str]:
    """Noisy releases add up, and any others may undo each other."""
    given = {title: each for title, each in releases.items() if not each.is_budget}
    ledgers = {title: each.ledger for title, each in releases.items() if each.is_budget}
    alerts = []
    if ledgers and (
        uncovered := [t for t, each in given.items() if each.ledger not in ledgers.values()]
    ):
        alerts.append(f"The privacy budget is not known to cover {named(uncovered)}.")
    one_ledger = len({each.ledger for each in releases.values()}) == 1 and bool(ledgers)
    if len(given) < 2 or one_ledger:
        return alerts
    by_source = defaultdict(list)
    for title, release in given.items():
        for source in {*release.sources} - {None}:
            by_source[source].append(title)
    twins = max(by_source.values(), key=len, default=[])
    if len(twins) > 1:
        alerts.append(f"{named(twins)} were made from the same data.")
    if len(twins) > 1 and len(twins) == len(given):
        alerts[-1] += " They can be combined"
    else:
        alerts.append(f"If these {len(given)} releases share people, they can be combined")
    alerts[-1] += " to learn more than any shows alone. Each check below is of one release alone."
    return alerts


def _columns(release: Handover) -> list[tuple[str, str, Line]]:
    """The columns of each table by their treatment, the unchanged ones first."""
    grouped = defaultdict(list)
    tables = [*dict.fromkeys(each.table for each in release.columns)]
    fates = ["unchanged", "altered", "removed"]
    for each in sorted(release.columns, key=lambda c: (tables.index(c.table), fates.index(c.fate))):
        line = Line(each.treatment, each.fate == "unchanged")
        grouped[each.table, line].append(each.name + f" ({each.amount})" * bool(each.amount))
    return [(table, ", ".join(names), line) for (table, line), names in grouped.items()]


def _elsewhere(findings: Sequence[Finding], releases: dict[str, Handover]) -> Rows:
    rows = defaultdict(list)
    for finding in findings:
        origins = [title for title, each in releases.items() if _examined(finding, each.sources)]
        label = "On other data, or data that privnb could not recognise"
        if finding.role == "background":
            label = "Background"
        elif origins:
            label = "On the original" + f" of {listed(origins)}" * (len(releases) > 1)
            label += ", before protection"
        text = f"{finding.title}: {_verdict(finding).text} {finding.cost}".strip()
        # Data that is not recognised may yet be the release, so bad news about it stays marked.
        rows[label].append(Line(text, bool(finding.alarming) and not origins))
    return dict(rows)


def outline(accounts: Sequence[Account], files: Sequence[ListedFile]) -> Outline:
    titles = _titles(accounts)
    releases = {titles[at]: each for at, each in enumerate(accounts) if isinstance(each, Handover)}
    findings = [each for each in accounts if isinstance(each, Finding)]
    any_named = any(file.status == "named" for file in files)
    alerts, summaries, notes, placed = _combination_alerts(releases), {}, {}, []

    for at, title in titles.items():
        release = releases[title]
        own = [file for file in files if file.owner == at and not file.is_report]
        marks = [*release.parts, *(file.sha256 for file in own if file.status != "added")]
        about = [each for each in findings if _examined(each, marks)]
        placed += about
        rows = _summary(release, about, _file_lines(own, any_named))
        paid = (each for each in releases.values() if each is not release)
        if release.is_budget and any(each.ledger == release.ledger for each in paid):
            rows = {
                label: rows[label]
                for label in (
                    "What was done",
                    "What was checked",
                    "Risks that remain",
                    *["Files"] * bool(own),
                )
            }
        summaries[title] = rows
        notes[title] = _lines([*release.notes, *_further_notes(about)])

    others = [each for each in findings if not any(each is one for one in placed)]
    if not releases:
        alerts.append(_NO_RELEASE)
        summaries["Findings"] = _summary_of_findings(findings)
        notes["Findings"] = _lines(_further_notes(findings))
        others = []
    elsewhere = _elsewhere(others, releases)
    bad_news = any(line.marked for lines in elsewhere.values() for line in lines)
    if bad_news or any(each.role in ("attack", "cost") for each in others):
        alerts.append(
            "Some results were not shown to be about what is released, and are under “Other "
            "results”." + " They found a problem." * bad_news
        )
    limits = [limit for release in releases.values() for limit in release.limits]
    return Outline(
        alerts=_lines(alerts, marked=True),
        summaries={
            title: {label: lines for label, lines in rows.items() if lines}
            for title, rows in summaries.items()
        },
        limits=[*dict.fromkeys([*limits, *_GENERAL_LIMITS])],
        columns={title: _columns(each) for title, each in releases.items() if each.columns},
        elsewhere=elsewhere,
        notes={title: lines for title, lines in notes.items() if lines},
        titles=titles,
    )

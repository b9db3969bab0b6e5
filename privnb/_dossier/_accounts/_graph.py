"""The accounts of released networks, and of audits and attacks on networks."""

from typing import Any

from privnb import graph
from privnb._dossier._account import ColumnFate, Finding, Handover, Writers
from privnb._dossier._accounts._dp import NOISE_LIMITS, privacy_loss, weak_noise
from privnb._dossier._accounts._table import SECOND_RELEASE, refuse_edited
from privnb._dossier._words import named, notes_from, people
from privnb._reporting._notices import count_of, percent
from privnb._reporting._provenance import fingerprint, subjects_of

_MAY_BE_WRONG = "A match may be the wrong person."


def _knowledge(result: Any) -> str:
    known = f"the pattern of links within {count_of(result.d, 'step')} of them"
    if not result.d:
        known = "their number of contacts"
    return known + f", with {named(result.attributes)}" * bool(result.attributes)


def _network(audit: graph.Audit) -> str:
    return f"A network of {people(audit.nodes)} and {count_of(audit.edges, 'link')}."


def _audit(audit: graph.Audit) -> Finding:
    text = (
        f"{audit.uniques:,} of {people(audit.nodes)} can be singled out by {_knowledge(audit)}, "
        f"and {audit.below_k:,} are in groups of under {audit.threshold}."
    )
    notes = notes_from(audit.notices)
    return Finding(
        "audit", "Audit of a network", text, audit.below_k > 0, _network(audit), "", notes
    )


def _release(release: graph.Release) -> Handover:
    import networkx as nx

    before, after = release.before, release.after
    checked = after._network.to_networkx(release._attributes)
    refuse_edited(not nx.utils.graphs_equal(release.graph, checked))
    columns = [ColumnFate("People's names or ids", "altered", "Replaced by numbers, shuffled.")]
    columns += [
        ColumnFate(str(name), "altered", "Made less exact, so that a group shares it.")
        if name in release.generalised
        else ColumnFate(str(name), "unchanged", "Released unchanged. It is part of the check.")
        for name in release.attributes
    ]
    columns.append(ColumnFate("Any other attribute", "removed", "Removed."))
    check, risks = "It was counted who can still be told apart.", []
    if after.k > 1:
        check = (
            f"By {_knowledge(release)}, everyone looks the same as at least "
            f"{count_of(after.k - 1, 'other')}. In the original, {before.uniques:,} were unique."
        )
    if after.below_k or after.uniques:
        risks.append(
            f"{max(after.below_k, after.uniques):,} of {people(after.nodes)} are not hidden as was "
            f"intended, and {after.uniques:,} can be singled out by {_knowledge(release)}."
        )
    edits = percent((release.added + release.removed) / max(before.edges, 1))
    return Handover(
        "Network",
        _network(before),
        f"People were renumbered, {count_of(release.removed, 'link')} removed and "
        f"{count_of(release.added, 'false one')} added. The other links are true.",
        checks=[check],
        risks=risks,
        costs=[f"The changes amount to {edits} of the links."],
        limits=[
            "It does not hide who is linked to whom, and does not stop someone who knows more of "
            "the network, or has already identified a few people.",
            SECOND_RELEASE,
        ],
        columns=columns,
        notes=notes_from(release.notices, "The promise covers"),
        parts={fingerprint(release): "", fingerprint(after): ""},
        sources=[*subjects_of(release), fingerprint(before)],
    )


def _count(count: graph.PrivateCount) -> Handover:
    return Handover(
        "Noisy count",
        "A network.",
        f"Its {count.statistic.replace('edges', 'links')} were counted, with random noise. No link "
        "is released.",
        checks=[privacy_loss(count.eps, count.delta, "one link exists")],
        risks=weak_noise(count.eps),
        costs=["The figure comes with a range for the error that the noise causes."],
        limits=["It hides any one link, but not a person with all their links.", *NOISE_LIMITS[1:]],
    )


def _attack(attack: Any, title: str, text: str, found: int) -> Finding:
    notes = [*notes_from(attack._notices), *[_MAY_BE_WRONG] * (found > 0)]
    return Finding("attack", title, text, found > 0, notes=notes)


def _candidates(attack: graph.Candidates) -> Finding:
    found = len(attack.candidates)
    text = f"By {_knowledge(attack)}, {found:,} of {people(attack.nodes)} could be them."
    return _attack(attack, "Looking one person up", text, found == 1)


def _everyone(attack: graph.Reidentification) -> Finding:
    right = (
        ""
        if attack.correct in (None, attack.singled_out)
        else f", {attack.correct:,} of them rightly"
    )
    text = (
        f"By {_knowledge(attack)}, an attacker singles out {attack.singled_out:,} of "
        f"{people(len(attack.candidates))}{right}."
    )
    return _attack(attack, "Looking people up", text, attack.singled_out)


def _links(attack: graph.LinkDisclosure) -> Finding:
    text = (
        f"Knowing people by {_knowledge(attack)}, an attacker is certain of {attack.certain:,} of "
        f"{count_of(len(attack.pairs), 'link')}, and finds {attack.likely:,} more likely than not."
    )
    return _attack(attack, "Guessing links", text, attack.likely)


def _matching(attack: graph.Matching) -> Finding:
    found = attack.found if attack.correct is None else attack.correct
    text = (
        f"An attacker who has already identified {people(attack.seeds)} "
        f"{'claims' if attack.correct is None else 'identifies'} {found:,} of the other "
        f"{attack.nodes - attack.seeds:,}."
    )
    return _attack(attack, "Matching with another network", text, found)


WRITERS: Writers = {
    graph.Audit: _audit,
    graph.Release: _release,
    graph.PrivateCount: _count,
    graph.Candidates: _candidates,
    graph.Reidentification: _everyone,
    graph.LinkDisclosure: _links,
    graph.Matching: _matching,
}

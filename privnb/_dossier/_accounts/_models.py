"""The accounts of attacks on trained models, and of results that only describe."""

from typing import Any

from privnb import memorization, preference
from privnb._dossier._account import Finding, Handover, Writers
from privnb._dossier._accounts._dp import NOISE_LIMITS, privacy_loss, weak_noise
from privnb._dossier._words import in_plain_words, notes_from, people
from privnb._reporting._notices import count_of
from privnb._reporting._provenance import fingerprint

_TEXT_MODEL = "A model that was trained on text."


def _membership(attack: memorization.MembershipAttack) -> Finding:
    text = in_plain_words(attack._attack_sentence())
    if attack.doubt:
        text = f"The attack reached no verdict, which does not show safety. {text}".replace(
            " No verdict.", ""
        ).replace(" No verdict:", " The reason:")
    if attack.stored_rows:
        held = count_of(max(attack.stored_rows.values()), "training row")
        text = f"The model holds at least {held} outright, for whoever gets it to read. {text}"
    return Finding(
        "attack",
        "Telling who a model was trained on",
        text,
        bool(attack.stored_rows) or attack.leaks or (None if attack.doubt else False),
        f"A model that was trained on data about {people(attack.members)}.",
        notes=notes_from(attack.notices),
    )


def _exposure(test: memorization.Exposure) -> Finding:
    text = test._verdict().replace("more exposed than", "remembered by the model better than")
    notes = notes_from(test.notices, "This test reaches")
    return Finding("attack", "Memorised secrets", text, test.exposed.any(), _TEXT_MODEL, "", notes)


def _extraction(attack: memorization.Extraction) -> Finding:
    summary = attack._summary()
    text = summary.headline + " Whether any is right was not measured." * (not len(attack.rank))
    return Finding("attack", "Reading secrets out of a model", text, summary.exposed, _TEXT_MODEL)


def _ngram(model: memorization.NgramModel) -> Handover:
    checks, risks = ["Nothing."], ["Its counts are exact, and can give the training text away."]
    if model.eps is not None:
        checks = [privacy_loss(model.eps, model.delta, "one author's text was used")]
        risks = weak_noise(model.eps)
    return Handover(
        "Model of text",
        "A collection of texts.",
        f"Short runs of characters were counted, with{'out' * (model.eps is None)} random noise.",
        checks=checks,
        risks=risks,
        limits=() if model.eps is None else NOISE_LIMITS,
        notes=notes_from(model.notices),
        parts={fingerprint(model): ""},
    )


def _settings(result: Any) -> Finding:
    summary = result._summary()
    text = f"{summary.headline} This describes people's settings, and protects nobody."
    return Finding("background", summary.title, text, data="People's privacy settings.")


WRITERS: Writers = {
    memorization.MembershipAttack: _membership,
    memorization.Exposure: _exposure,
    memorization.Extraction: _extraction,
    memorization.NgramModel: _ngram,
    **dict.fromkeys(
        (preference.Scores, preference.Model, preference.ItemResponses, preference.DecisionGraph),
        _settings,
    ),
}

"""What a trained model has memorised: who was in its training data, and which planted secrets.

``membership_attack`` takes a scikit-learn model. The rest is for language models, where a
``scorer`` maps a list of texts to their log-perplexities, which are lower for likelier texts.
"""

from privnb.memorization._exposure import Exposure, exposure
from privnb.memorization._extraction import Extraction, extract
from privnb.memorization._membership._attack import membership_attack
from privnb.memorization._membership._report import MembershipAttack
from privnb.memorization._ngram import NgramModel, ngram
from privnb.memorization._scorers import causal_lm_scorer
from privnb.memorization._texts import canaries, deduplicate, plant

__all__ = [
    "Exposure",
    "Extraction",
    "MembershipAttack",
    "NgramModel",
    "canaries",
    "causal_lm_scorer",
    "deduplicate",
    "exposure",
    "extract",
    "membership_attack",
    "ngram",
    "plant",
]

"""What a trained model has memorised: plant canaries, measure their exposure, read them out.

A ``scorer`` maps a list of texts to their log-perplexities, which are lower for likelier texts.
"""

from privnb.memorization._exposure import Exposure, exposure
from privnb.memorization._extraction import Extraction, extract
from privnb.memorization._ngram import NgramModel, ngram
from privnb.memorization._scorers import causal_lm_scorer
from privnb.memorization._texts import canaries, deduplicate, plant

__all__ = [
    "Exposure",
    "Extraction",
    "NgramModel",
    "canaries",
    "causal_lm_scorer",
    "deduplicate",
    "exposure",
    "extract",
    "ngram",
    "plant",
]

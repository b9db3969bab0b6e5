"""Privacy scores for the users of a social network, and the changes that lower them.

The method is a reconstruction of Lu, Li, Zhang, Lv and Deng (2022), not a replication.
"""

from privnb.preference._cmdpc import DecisionGraph, cmdpc, decision_graph
from privnb.preference._explore import explore
from privnb.preference._irt import ItemResponses, irt
from privnb.preference._liu_terzi import liu_terzi
from privnb.preference._model import Model, fit, load, score
from privnb.preference._scores import Scores
from privnb.preference._sensitivity import default_sensitivity

__all__ = [
    "DecisionGraph",
    "ItemResponses",
    "Model",
    "Scores",
    "cmdpc",
    "decision_graph",
    "default_sensitivity",
    "explore",
    "fit",
    "irt",
    "liu_terzi",
    "load",
    "score",
]

"""Privacy scores for the users of a social network, and the changes that lower them.

The method is a reconstruction of Lu, Li, Zhang, Lv and Deng (2022), not a replication.
"""

from typing import TYPE_CHECKING

from privnb._lazy import load_by_name
from privnb.preference._clustering._cmdpc import DecisionGraph, cmdpc, decision_graph
from privnb.preference._irt._item_responses import ItemResponses, irt
from privnb.preference._scoring._liu_terzi import liu_terzi
from privnb.preference._scoring._model import Model, fit, load, score
from privnb.preference._scoring._scores import Scores
from privnb.preference._scoring._sensitivity import default_sensitivity

if TYPE_CHECKING:
    from privnb.widgets._preference import explore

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

__getattr__, __dir__ = load_by_name(__name__, explore="privnb.widgets._preference")

"""Location traces: who is unique, who can be linked, and what it costs to stop that."""

from privnb.trajectory._audit import Audit, audit
from privnb.trajectory._compare import Comparison, compare
from privnb.trajectory._defences import coarsen, perturb, rotate_ids
from privnb.trajectory._evaluate import Evaluation, evaluate
from privnb.trajectory._explore import explore
from privnb.trajectory._kanon import kanon
from privnb.trajectory._link import link
from privnb.trajectory._links import Links
from privnb.trajectory._simulate import simulate
from privnb.trajectory._utility import Utility, utility

__all__ = [
    "Audit",
    "Comparison",
    "Evaluation",
    "Links",
    "Utility",
    "audit",
    "coarsen",
    "compare",
    "evaluate",
    "explore",
    "kanon",
    "link",
    "perturb",
    "rotate_ids",
    "simulate",
    "utility",
]

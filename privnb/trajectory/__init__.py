"""Location traces: who is unique, who can be linked, and what it costs to stop that."""

from typing import TYPE_CHECKING

from privnb._lazy import load_by_name
from privnb.trajectory._audit._audit import Audit, audit
from privnb.trajectory._defences._evaluate import Evaluation, evaluate
from privnb.trajectory._defences._kanon import kanon
from privnb.trajectory._defences._masking import coarsen, perturb, rotate_ids
from privnb.trajectory._defences._utility import Utility, utility
from privnb.trajectory._linkage._compare import Comparison, compare
from privnb.trajectory._linkage._link import link
from privnb.trajectory._linkage._links import Links
from privnb.trajectory._linkage._simulate import simulate

if TYPE_CHECKING:
    from privnb.widgets._trajectory import explore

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

__getattr__, __dir__ = load_by_name(__name__, explore="privnb.widgets._trajectory")

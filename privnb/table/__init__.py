"""Tables: audit who is exposed, make a k-anonymous release, and attack it.

The calls that take a table first are also on ``df.priv``.
"""

from privnb._data._roles import roles
from privnb.table._attacks._complementary import ComplementaryAttack, complementary_attack
from privnb.table._attacks._crosstab._attack import crosstab_attack
from privnb.table._attacks._crosstab._report import CrosstabAttack
from privnb.table._attacks._homogeneity import HomogeneityAttack, homogeneity_attack
from privnb.table._attacks._linkage import LinkageAttack, linkage_attack
from privnb.table._attacks._order import OrderAttack, order_attack
from privnb.table._attacks._sparse import SparseAttack, sample_knowledge, sparse_attack
from privnb.table._audit._audit import audit
from privnb.table._audit._report import Audit
from privnb.table._compare._compare import AnalysisComparison, compare
from privnb.table._crosstab._crosstab import crosstab
from privnb.table._crosstab._report import Crosstab
from privnb.table._hierarchy._automatic import hierarchy
from privnb.table._hierarchy._given import read_hierarchy
from privnb.table._kanon._anonymize import anonymize, kanon
from privnb.table._kanon._release import Release
from privnb.table._kanon._tradeoff import Tradeoff, tradeoff
from privnb.table._masking._generalize import generalize
from privnb.table._masking._perturb import perturb
from privnb.table._masking._pram import pram
from privnb.table._masking._pseudonymize import pseudonymize
from privnb.table._masking._split import split
from privnb.table._masking._suppress import suppress
from privnb.table._masking._swap import swap

__all__ = [
    "AnalysisComparison",
    "Audit",
    "ComplementaryAttack",
    "Crosstab",
    "CrosstabAttack",
    "HomogeneityAttack",
    "LinkageAttack",
    "OrderAttack",
    "Release",
    "SparseAttack",
    "Tradeoff",
    "anonymize",
    "audit",
    "compare",
    "complementary_attack",
    "crosstab",
    "crosstab_attack",
    "generalize",
    "hierarchy",
    "homogeneity_attack",
    "kanon",
    "linkage_attack",
    "order_attack",
    "perturb",
    "pram",
    "pseudonymize",
    "read_hierarchy",
    "roles",
    "sample_knowledge",
    "sparse_attack",
    "split",
    "suppress",
    "swap",
    "tradeoff",
]

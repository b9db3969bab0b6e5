"""Tables: audit who is exposed, make a k-anonymous release, and attack it.

The calls that take a table first are also on ``df.priv``.
"""

from privnb._data._roles import roles
from privnb.table._anonymize import anonymize, kanon
from privnb.table._attacks._complementary import ComplementaryAttack, complementary_attack
from privnb.table._attacks._homogeneity import HomogeneityAttack, homogeneity_attack
from privnb.table._attacks._knowledge import sample_knowledge
from privnb.table._attacks._linkage import LinkageAttack, linkage_attack
from privnb.table._attacks._order import OrderAttack, order_attack
from privnb.table._attacks._sparse import SparseAttack, sparse_attack
from privnb.table._audit import audit
from privnb.table._hierarchies import read_hierarchy
from privnb.table._levels import hierarchy
from privnb.table._means._generalize import generalize
from privnb.table._means._perturb import perturb
from privnb.table._means._pseudonymize import pseudonymize
from privnb.table._means._split import split
from privnb.table._means._suppress import suppress
from privnb.table._means._swap import swap
from privnb.table._release import Release
from privnb.table._risk import Audit
from privnb.table._tradeoff import Tradeoff, tradeoff

__all__ = [
    "Audit",
    "ComplementaryAttack",
    "HomogeneityAttack",
    "LinkageAttack",
    "OrderAttack",
    "Release",
    "SparseAttack",
    "Tradeoff",
    "anonymize",
    "audit",
    "complementary_attack",
    "generalize",
    "hierarchy",
    "homogeneity_attack",
    "kanon",
    "linkage_attack",
    "order_attack",
    "perturb",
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

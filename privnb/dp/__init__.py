"""Differential privacy: exact noise, a budget, private statistics and tables, and attacks.

The code has had no outside review, and does not hide how long it takes.
"""

from privnb.dp._attacks._auditor import MechanismAudit, audit
from privnb.dp._attacks._averaging import Averaging, averaging_attack
from privnb.dp._attacks._differencing import Differencing, differencing_attack
from privnb.dp._attacks._reconstruct_bits import reconstruct_bits
from privnb.dp._attacks._reconstruct_table import Reconstruction, reconstruct_table
from privnb.dp._core._budget import Budget, running_total
from privnb.dp._core._noise import discrete_gaussian, discrete_laplace
from privnb.dp._core._replay import StoredAnswer, stored_answers
from privnb.dp._local import FrequencyOracle, frequency_oracle, randomized_response
from privnb.dp._queries._histogram import histogram
from privnb.dp._queries._mechanisms import gaussian, laplace
from privnb.dp._queries._planner import eps_for, error_for, sensitivity, threshold_for
from privnb.dp._synthetic._audit._audit import SyntheticAudit, audit_synthetic
from privnb.dp._synthetic._synthesize import synthesize

__all__ = [
    "Averaging",
    "Budget",
    "Differencing",
    "FrequencyOracle",
    "MechanismAudit",
    "Reconstruction",
    "StoredAnswer",
    "SyntheticAudit",
    "audit",
    "audit_synthetic",
    "averaging_attack",
    "differencing_attack",
    "discrete_gaussian",
    "discrete_laplace",
    "eps_for",
    "error_for",
    "frequency_oracle",
    "gaussian",
    "histogram",
    "laplace",
    "randomized_response",
    "reconstruct_bits",
    "reconstruct_table",
    "running_total",
    "sensitivity",
    "stored_answers",
    "synthesize",
    "threshold_for",
]

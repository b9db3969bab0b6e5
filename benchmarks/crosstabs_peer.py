"""ACRO's crosstab with margins, in its own environment. Prints its cells and CPU seconds."""

import contextlib
import json
import sys
import tempfile
import time

import pandas as pd
from acro import ACRO


def main():
    rows = pd.read_csv(sys.argv[1])[sys.argv[2:]]
    by = rows.columns = [name.replace("-", "_") for name in rows]  # ACRO evaluates them as code
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        checker = ACRO(suppress=True)
        checker.sdc_checks.risk_appetite.update(safe_threshold=5, zeros_are_disclosive=False)
        started = time.process_time()
        down = [rows[name] for name in by[:-1]]
        wide = checker.crosstab(down, rows[by[-1]], margins=True, margins_name="Total")
        seconds = time.process_time() - started
    print(json.dumps({"seconds": seconds, "total": float(wide.iloc[-1, -1])}))


if __name__ == "__main__":
    main()

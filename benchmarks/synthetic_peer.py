"""dpmm's AIM at eps 1 on a table of codes, in its own environment. Prints its CPU seconds."""

import json
import sys
import time

import numpy as np
import pandas as pd
from dpmm.models.aim import AIMGM


def main():
    given, made, sizes = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
    real = pd.DataFrame(np.load(given), columns=list(sizes))
    started = time.process_time()
    # One process, so that all of its time is counted, and a model of at most 2 MB.
    model = AIMGM(epsilon=1.0, delta=1e-9, max_model_size=2, domain=sizes, n_jobs=1)
    model.fit(real)
    np.save(made, model.generate(len(real))[list(sizes)].to_numpy(np.int64))
    print(json.dumps(time.process_time() - started))


if __name__ == "__main__":
    main()

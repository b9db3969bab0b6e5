"""SACRO-ML's default LiRA on a forest, in its own environment. Prints scores and CPU seconds."""

import json
import os
import sys
import tempfile
import time

import numpy as np
from sacroml.attacks.likelihood_attack import LIRAAttack
from sacroml.attacks.target import Target
from sklearn.ensemble import RandomForestClassifier


def main():
    data = dict(np.load(sys.argv[1]))
    forest = RandomForestClassifier(random_state=0).fit(data["X_train"], data["y_train"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # it saves every shadow model
        attack = LIRAAttack(write_report=False, report_individual=True)
        started = time.process_time()
        attack.attack(Target(model=forest, **data))
        seconds = time.process_time() - started
    rows = attack.attack_metrics[-1]["individual"]
    print(json.dumps([[*map(int, rows["member"])], [*map(float, rows["member_prob"])], seconds]))


if __name__ == "__main__":
    main()

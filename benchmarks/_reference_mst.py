"""MST as its authors run it, on their mbi package. It runs in the peer's environment.

The package holds the estimator and the sampler but not the mechanism, so its steps follow
McKenna, Miklau and Sheldon (2021), with the iteration counts of the authors' script. Arguments:
a .npy file of codes, rho, and a .npy file to write. It prints the CPU seconds, without imports.
"""

import itertools
import sys
import time

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_enable_compilation_cache", False)

from mbi import Dataset, Domain, LinearMeasurement, WeightedQuery  # noqa: E402
from mbi.estimation import MirrorDescent  # noqa: E402


def reference_mst(codes: np.ndarray, rho: float) -> np.ndarray:
    rng = np.random.default_rng()
    names = [str(position) for position in range(codes.shape[1])]
    sigma = np.sqrt(len(names) / (2 * rho / 3))
    merged, measurements = {}, []
    for name, column in zip(names, codes.T, strict=True):
        noisy = rng.normal(np.bincount(column), sigma)
        large = noisy >= 3 * sigma
        merged[name] = np.where(large, np.cumsum(large) - 1, large.sum())
        weights = np.bincount(merged[name]) ** -0.5
        answer = np.bincount(merged[name], noisy) * weights
        query = {} if large.all() else {"query": WeightedQuery(weights)}
        measurements.append(LinearMeasurement(answer, (name,), sigma, **query))
    domain = Domain(names, [int(merged[name].max()) + 1 for name in names])
    data = Dataset({name: merged[name][codes[:, int(name)]] for name in names}, domain)

    unrelated = MirrorDescent().estimate(domain, measurements, iters=2_500)
    scores = {
        pair: float(
            abs(data.project(pair).datavector() - unrelated.project(pair).datavector()).sum()
        )
        for pair in itertools.combinations(names, 2)
    }
    links = len(names) - 1
    eps, sigma = np.sqrt(8 * rho / 3 / links), np.sqrt(links / (2 * rho / 3))
    component = {name: name for name in names}
    for _ in range(links):
        joining = [(a, b) for a, b in scores if component[a] != component[b]]
        pair = max(joining, key=lambda each: eps * scores[each] / 2 + rng.gumbel())
        old, new = component[pair[0]], component[pair[1]]
        component = {name: new if each == old else each for name, each in component.items()}
        noisy = rng.normal(data.project(pair).datavector(), sigma)
        measurements.append(LinearMeasurement(noisy, pair, sigma))

    model = MirrorDescent().estimate(domain, measurements, iters=10_000)
    made = model.synthetic_data().decompress(merged).to_dict()
    return np.column_stack([made[name] for name in names])


if __name__ == "__main__":
    real = np.load(sys.argv[1])
    started = time.process_time()
    np.save(sys.argv[3], reference_mst(real, float(sys.argv[2])))
    print(time.process_time() - started)

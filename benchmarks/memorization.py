"""Memorisation: sampled exposure against exhaustive ranking, and what the defences cost."""

import numpy as np

from benchmarks.harness import Results, cpu_seconds
from privnb.datasets import messages
from privnb.memorization import canaries, deduplicate, exposure, extract, ngram, plant

SMALL = "my code is {digits:5}"
SMALL_SIZE = 100_000
USUAL = "my code is {digits:6}"


def agreement(results):
    secrets = canaries(SMALL, 60, seed=1)
    model = ngram(plant(messages(20_000, seed=1), secrets, [0, 1, 2, 4, 8, 16] * 10, seed=1), 4)
    every = [f"my code is {number:05}" for number in range(SMALL_SIZE)]
    scores = model(every)
    truth = np.log2([SMALL_SIZE / (scores <= own).sum() for own in model(secrets)])

    gap = np.abs(exposure(model, SMALL, secrets, samples=SMALL_SIZE).exposure - truth).max()
    what = "60 canaries among 100,000 texts, against a plain ranking of them all"
    results.add(f"{what}: every text scored", f"at most {gap:.2f} bits apart", "1 bit", gap <= 1)

    runs = [exposure(model, SMALL, secrets, seed=seed) for seed in range(20)]
    gaps = np.array([np.abs(run.exposure - truth) for run in runs])
    clear = truth <= 9
    results.add(
        f"The default 10,000 samples, 20 seeds: the {clear.sum()} canaries of up to 9 bits",
        f"at most {gaps[:, clear].max():.2f} bits apart",
        "1 bit",
        gaps[:, clear].max() <= 1,
    )
    results.add(
        f"The same: the {(~clear).sum()} canaries above 9 bits",
        f"{(gaps[:, ~clear] <= 1).mean():.0%} within a bit, at most {gaps.max():.1f} apart",
        "1 bit",
        gaps.max() <= 1,
    )
    covered = np.mean([(run.low <= truth + 1e-9) & (truth <= run.high + 1e-9) for run in runs])
    results.add(
        "95% intervals that hold the true exposure", f"{covered:.1%}", "95%", covered >= 0.95
    )
    results.note(
        "A sample cannot place a secret that only a few of its texts beat: at 9 bits about 20 of "
        "10,000 do, and from 13.3 bits none. There the interval widens, or the result says "
        '"at least". Raise `samples` to narrow it.'
    )


def defences(results):
    secrets, unseen = canaries(USUAL, 40, seed=2), messages(2000, seed=2)
    texts = plant(messages(20_000, seed=1), secrets, 16, seed=1)
    models = {
        "no defence": ngram(texts),
        "duplicates removed": ngram(deduplicate(texts)),
        "eps=1": ngram(texts, eps=1),
        "eps=1, delta=1e-6": ngram(texts, eps=1, delta=1e-6),
    }
    for name, model in models.items():
        bits = exposure(model, USUAL, secrets, seed=1).exposure.mean()
        results.add(
            f"40 canaries, 16 copies each, in 20,000 messages: {name}",
            f"mean exposure {bits:.1f} bits, {extract(model, USUAL, secrets).extracted} extracted; "
            f"{model.bits_per_byte(unseen):.2f} bits per byte on new text",
        )
    results.note(
        "The model is the built-in one, of order 5. Unseen text has a mean exposure of 1.4 bits. "
        "The messages are generated and very repetitive, so private counts cost real text more. "
        "Each copy counts as another person's here, so 16 of them can still show faintly. "
        "The noise is not seeded, so those rows vary from run to run."
    )


def speed(results):
    for count in (20_000, 200_000):
        texts = messages(count, seed=1)
        exact = cpu_seconds(lambda texts=texts: ngram(texts), repeat=1)
        private = cpu_seconds(lambda texts=texts: ngram(texts, eps=1, delta=1e-6), repeat=1)
        results.add(f"Train on {count:,} messages", f"{exact:.1f} s; private {private:.1f} s")
    model, secrets = ngram(texts[:20_000]), canaries(USUAL, 10, seed=1)
    seconds = cpu_seconds(lambda: exposure(model, USUAL, secrets, samples=100_000))
    results.add("Exposure from 100,000 samples, scoring included", f"{seconds:.2f} s")


def main():
    results = Results("Memorisation")
    agreement(results)
    defences(results)
    speed(results)
    results.finish()


if __name__ == "__main__":
    main()

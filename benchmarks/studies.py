"""A whole study, from generated tables to a saved folder, and then next month's."""

import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import privnb
from benchmarks.harness import Results, peak_megabytes, run_json

KEY = "a benchmark's key, which protects nobody"
PEOPLE = 100_000
K = 5


def whole_job(people: int, folder: Path, month: int) -> dict[str, float]:
    """Processor seconds of each step. Generating the tables is not timed, but is in the peak."""
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    privnb.Study(privnb.datasets.hospital(200)).anonymize(K, KEY)  # loads the compiled kernels
    tables = privnb.datasets.hospital(people, month)
    previous = folder / str(month - 1) if month else None
    clock = [time.process_time()]
    study = privnb.Study(tables)
    clock.append(time.process_time())
    release = study.anonymize(K, KEY, previous=previous)
    clock.append(time.process_time())
    release.save(folder / str(month))
    clock.append(time.process_time())
    megabytes = peak_megabytes()
    study.audit()
    clock.append(time.process_time())
    return {
        "events": sum(map(len, tables.values())) - len(tables["patients"]),
        "structure": clock[1] - clock[0],
        "release": clock[2] - clock[1],
        "save": clock[3] - clock[2],
        "total": clock[3] - clock[0],
        "audit": clock[4] - clock[3],
        "megabytes": megabytes,
        "withheld": release.turnover.withheld + release.turnover.waiting,
        "people": release.people,
    }


def withheld_after_six_months(first_k: int, people: int = 800, monthly: int = 24) -> float:
    """The share of an extract that is left out, when ``monthly`` people leave and others come."""
    tables = privnb.datasets.hospital(people + 6 * monthly)
    tables = {"patients": tables["patients"], "visits": tables["visits"].drop(columns="note")}
    rng, release = np.random.default_rng(0), None
    present, later = np.split(rng.permutation(tables["patients"]["patient_id"]), [people])
    for month in range(7):
        extract = {name: table[table["patient_id"].isin(present)] for name, table in tables.items()}
        release = privnb.Study(extract).anonymize(K if month else first_k, KEY, previous=release)
        present = np.append(rng.permutation(present)[monthly:], later[:monthly])
        later = later[monthly:]
    return 1 - release.people / people


def measure(people: int, folder: str, month: int = 0) -> dict[str, float]:
    return run_json("-m", "benchmarks.studies", people, folder, month)


def main() -> None:
    results = Results("Studies")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = measure(PEOPLE // 10, one), measure(PEOPLE, other)
        later = measure(PEOPLE, other, month=1)
    size = f"{PEOPLE:,} people with {large['events'] / 1e6:.1f} million events"
    for what, job in ((size, large), ("Next month, with `previous=`", later)):
        steps = ", ".join(f"{step} {job[step]:.0f}" for step in ("structure", "release", "save"))
        results.add(what, f"{job['total']:.0f} s ({steps})", "under 60 s", job["total"] < 60)
        gigabytes = job["megabytes"] / 1024
        results.add("Its peak memory", f"{gigabytes:.1f} GB", "under 3 GB", gigabytes < 3)
    growth = large["total"] / small["total"]
    results.add("Ten times the rows", f"{growth:.1f} times the time", "at most 12", growth <= 12)
    growth = large["audit"] / small["audit"]
    audited = f"{large['audit']:.1f} s, {growth:.1f} times the time"
    results.add("The audit alone, at ten times the rows", audited, "at most 12", growth <= 12)
    share = later["withheld"] / (later["withheld"] + later["people"])
    results.add("Withheld next month, after 1% have left", f"{share:.1%}")
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    for first_k in (K, K + 2):
        what = f"Withheld after six months of 3% turnover, from a first release at k={first_k}"
        results.add(what, f"{withheld_after_six_months(first_k):.1%}")
    results.note(
        f"`datasets.hospital` at k={K}, in processor time and a fresh process each. The release "
        "includes its check and the audits before and after."
    )
    results.finish()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(whole_job(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))))
    else:
        main()

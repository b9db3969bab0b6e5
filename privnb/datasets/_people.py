"""The patients of an invented hospital, and the voter list of their town."""

import itertools
import string

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_count, check_frame, check_seed, check_share
from privnb._reporting._release import unwrap_release

_TODAY = np.datetime64("2025-01-01")
_YEAR = 365.25
_WOMEN = (
    "Ada Aisha Alice Amara Ana Bea Carmen Chloe Clara Dana Elena Emi Esther Fatima Freya Grace "
    "Hana Ines Iris Jia Julia Kira Lena Leila Mara Mei Nadia Nora Olga Priya Rosa Ruth Sara Zoe"
)
_MEN = (
    "Adam Ahmed Alex Anton Ben Carlos Chen Dario David Emil Felix Hassan Hugo Ivan Jonas Jun Kofi "
    "Leo Liam Luca Marco Milo Nils Noah Omar Oscar Pablo Peter Ravi Sam Theo Tom Victor Yusuf"
)
_SURNAME_STARTS = (
    "Alder Amber Ash Birch Black Bram Cal Clay Cold Dun Elm Fair Fen Gold Green Hal Hart Hazel "
    "Kings Lark Lin Marl Moss North Oak Pen Red Rook Sand Stan Thorn Wal West Whit Win Yar"
)
_SURNAME_ENDS = (
    "acre bank beck berry bourne brook by combe cott croft dale den field ford gate grove ham "
    "hill holt hurst lake ley low mead mere more ridge shaw stead stone ton wick wood worth"
)
_POSTAL_CODES = np.array(
    [f"00{town}{part}{street}" for town in "1234" for part in "123" for street in "1234"]
)
# Occupation: (share of those of working age, typical yearly income).
_JOBS = {
    "clerk": (0.20, 32_000),
    "shop assistant": (0.17, 24_000),
    "driver": (0.11, 30_000),
    "builder": (0.11, 36_000),
    "nurse": (0.10, 39_000),
    "teacher": (0.10, 42_000),
    "cook": (0.08, 26_000),
    "engineer": (0.08, 61_000),
    "farmer": (0.03, 29_000),
    "lawyer": (0.02, 88_000),
}
# Diagnosis: (weight at age 50, its growth in 20 years, women's odds over men's, typical cost).
_DIAGNOSES = {
    "flu": (1.0, 0.7, 1.0, 600),
    "asthma": (0.6, 0.6, 1.2, 1_100),
    "fracture": (0.7, 0.8, 0.7, 3_200),
    "depression": (0.7, 0.7, 1.7, 1_800),
    "hypertension": (1.0, 1.7, 0.9, 900),
    "diabetes": (0.7, 1.5, 0.9, 2_400),
    "heart disease": (0.5, 2.6, 0.6, 7_500),
    "cancer": (0.35, 2.0, 0.9, 12_000),
    "HIV": (0.08, 0.6, 0.4, 5_000),
}


def people(n: int = 5_000, *, seed: int | None = 0) -> pd.DataFrame:
    """Generate the records of ``n`` adult patients of an invented hospital, one row each.

    Income follows occupation, age and district; diagnosis follows age and sex; cost follows
    diagnosis and age. The proportions are plausible, not measured. As in Sweeney (2000), "Simple
    demographics often identify people uniquely", birth date, sex and postal code single out nearly
    everyone.

    Parameters
    ----------
    n, seed
        How many patients, and a seed to get the same again.

    Returns
    -------
    DataFrame
        ``name`` (all different), ``birth_date``, ``sex``, ``postal_code`` (text), ``age`` (on
        1 January 2025), ``occupation``, ``income``, ``diagnosis`` and ``cost``.

    Examples
    --------
    >>> patients = people(1_000, seed=1)
    >>> patients.shape
    (1000, 9)
    >>> bool(patients.duplicated(["birth_date", "sex", "postal_code"]).mean() < 0.01)
    True
    """
    rng = check_seed(seed)
    patients = _residents(check_count(n, "n"), rng)
    born = patients["birth_date"].to_numpy()
    # Born on New Year's Day counts as a whole year more than born on any later day of that year.
    years = _TODAY.astype("M8[Y]") - (born - np.timedelta64(1, "D")).astype("M8[Y]")
    age = years.astype(np.int64) - 1
    district = np.searchsorted(_POSTAL_CODES, patients["postal_code"].to_numpy(dtype=str))
    occupation, income = _work(age, district, rng)
    diagnosis, cost = _illness(age, (patients["sex"] == "F").to_numpy(), rng)
    return patients.assign(
        age=age, occupation=occupation, income=income, diagnosis=diagnosis, cost=cost
    )


def voters(
    patients: pd.DataFrame | None = None, *, registered: float = 0.8, seed: int | None = 0
) -> pd.DataFrame:
    """Generate the public voter list of the invented town where ``patients`` live.

    Sweeney (2002), "k-anonymity: a model for protecting privacy", found a governor's medical
    record with such a list.

    Parameters
    ----------
    patients, seed
        A table made by ``people``, by default ``people()``, and a seed to get the same again.
    registered
        The share of the patients who are listed, beside about as many other residents.

    Returns
    -------
    DataFrame
        ``name``, ``birth_date``, ``sex``, ``postal_code`` and ``party``, sorted by name.

    Examples
    --------
    >>> patients = people(1_000, seed=1)
    >>> int(voters(patients)["name"].isin(patients["name"]).sum())
    800
    """
    patients = people() if patients is None else unwrap_release(patients)
    check_frame(patients, "patients")
    public = check_columns(patients, ["name", "birth_date", "sex", "postal_code"], "A voter list")
    # A stream of its own: with the seed of the patients, the others would be their doubles.
    rng = check_seed(seed).spawn(1)[0]
    count = round(check_share(registered, "registered") * len(patients))
    listed = patients[public].iloc[rng.permutation(len(patients))[:count]]
    others = _residents(max(count, 1), rng)
    town = pd.concat([listed, others[~others["name"].isin(patients["name"])]])
    town["party"] = rng.choice(["Harbour", "Meadow", "none"], len(town), p=[0.35, 0.35, 0.3])
    return town.sort_values("name", ignore_index=True)


def _residents(n: int, rng: np.random.Generator) -> pd.DataFrame:
    female = rng.random(n) < 0.52
    days = (18.01 + 80 * rng.beta(1.3, 1.9, n)) * _YEAR
    # Some districts are ten times the size of others.
    sizes = 1 / (4 + (np.arange(len(_POSTAL_CODES)) * 29) % len(_POSTAL_CODES))
    return pd.DataFrame(
        {
            "name": _names(female, rng),
            "birth_date": (_TODAY - days.astype("m8[D]")).astype("M8[us]"),
            "sex": np.where(female, "F", "M"),
            "postal_code": rng.choice(_POSTAL_CODES, n, p=sizes / sizes.sum()),
        }
    )


def _names(female: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give everyone a different name, with as many middle initials as that takes."""
    given = np.array([_MEN.split(), _WOMEN.split()], dtype=object)
    pairs = itertools.product(_SURNAME_STARTS.split(), _SURNAME_ENDS.split())
    surnames = np.array([start + end for start, end in pairs], dtype=object)
    middles = [" "]
    while given.shape[1] * len(surnames) * len(middles) < 4 * len(female):
        middles = [f"{middle}{letter}. " for middle in middles for letter in string.ascii_uppercase]
    shape = (given.shape[1], len(middles), len(surnames))
    drawn = rng.choice(int(np.prod(shape)), len(female), replace=False)
    first, middle, last = np.unravel_index(drawn, shape)
    initials = np.array(middles, dtype=object)
    return given[female.astype(int), first] + initials[middle] + surnames[last]


def _work(
    age: np.ndarray, district: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    n = len(age)
    shares, pay = np.array(list(_JOBS.values())).T
    job = rng.choice(len(_JOBS), n, p=shares)
    student, retired = age < rng.uniform(16, 26, n), age > rng.normal(65, 3, n)
    occupation = np.select([student, retired], ["student", "retired"], np.array(list(_JOBS))[job])
    seniority = np.exp(-(((np.minimum(age, 65) - 52) / 45) ** 2))
    typical = np.select([student, retired], [9_000, 0.6 * pay[job]], 1.15 * pay[job] * seniority)
    wealth = 0.85 + 0.3 * district / len(_POSTAL_CODES)
    return occupation, (typical * wealth * rng.lognormal(0, 0.25, n)).round(-2).astype(np.int64)


def _illness(
    age: np.ndarray, female: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    weight, growth, odds, price = np.array(list(_DIAGNOSES.values())).T
    older = (age - 50) / 20
    running = (weight * growth ** older[:, None] * odds ** (female[:, None] - 0.5)).cumsum(axis=1)
    illness = (running < rng.random((len(age), 1)) * running[:, -1:]).sum(axis=1)
    cost = price[illness] * 1.2**older * rng.lognormal(0, 0.45, len(age))
    return np.array(list(_DIAGNOSES))[illness], cost.round(-1).astype(np.int64)

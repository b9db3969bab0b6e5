"""A weighted household survey of an invented country."""

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_seed

# Region: (households in the country, share of the sample, share in towns, effect on log income).
# Small regions are sampled more heavily, as statistics offices do to report on each.
_REGIONS = {
    "Capital": (60_000, 0.24, 0.92, 0.20),
    "Coast": (36_000, 0.22, 0.65, 0.05),
    "Plains": (24_000, 0.20, 0.45, 0.0),
    "Highlands": (9_000, 0.18, 0.30, -0.10),
    "Islands": (3_000, 0.16, 0.20, -0.15),
}
_LARGEST_SAMPLE = 2_000  # beyond it the country grows, or the Islands would run out of households
_EDUCATION = ["none", "primary", "secondary", "vocational", "university"]
_RETURNS = np.array([-0.15, 0.0, 0.20, 0.35, 0.65])  # to each level, in log income
_ADULT, _RETIRED = 18, 65


def survey(households: int = 2_000, *, seed: int | None = 0) -> pd.DataFrame:
    """Generate a household survey of an invented country, with one row for each member.

    Nobody here exists. The country has 132,000 households, or 66 for each one drawn if that is
    more. The sample is stratified by region, so a household on the Islands stands for far fewer
    than one in the Capital. The log of income rises by 0.04 a year of age, less 0.0004 times its
    square; is 0.15 higher for men; and is 0.20, 0.35 and 0.65 higher with secondary, vocational and
    university than with primary education. It also depends on the region.

    Parameters
    ----------
    households, seed
        How many households, and a seed to get the same again.

    Returns
    -------
    DataFrame
        Fixed within a ``household``: ``weight`` (how many people each member stands for),
        ``region``, ``area``, ``dwelling``, ``tenure`` and ``rooms``. For each member: ``relation``
        to the head, ``age``, ``sex``, ``education`` and yearly ``income`` from work, which is
        missing for those who do not work.

    Examples
    --------
    >>> members = survey(500, seed=1)
    >>> members["household"].nunique(), int(members.groupby("household")["weight"].nunique().max())
    (500, 1)
    >>> round(survey(20_000).drop_duplicates("household")["weight"].mean())
    66
    """
    count, rng = check_count(households, "households"), check_seed(seed)
    total, share, in_towns, prosperity = np.array(list(_REGIONS.values())).T
    total *= max(count / _LARGEST_SAMPLE, 1)
    region = np.searchsorted(share.cumsum(), (np.arange(count) + 0.5) / count)
    urban = rng.random(count) < in_towns[region]
    # Fewer answer in towns, so those who do count for more. Each region adds up to its total.
    weight = np.where(urban, 1.25, 1.0) * rng.lognormal(0, 0.12, count)
    weight *= total[region] / np.bincount(region, weight)[region]

    head_age = (20 + 70 * rng.beta(1.9, 2.4, count)).astype(np.int64)
    home, relation, age, female = _members(head_age, rng)
    means = rng.normal(0, 1, count) + 0.5 * urban + 2 * prosperity[region]
    level = _education(age, means[home], rng)
    log_income = 9.2 + 0.04 * age - 0.0004 * age**2 + 0.15 * ~female + _RETURNS[level]
    log_income += prosperity[region][home] + rng.normal(0, 0.35, len(home))
    works = (age >= _ADULT) & (age < _RETIRED) & (rng.random(len(home)) < 0.7 + 0.05 * level)

    homes = pd.DataFrame(
        {
            "household": np.arange(count) + 1,
            "weight": weight.round(1),
            "region": np.array(list(_REGIONS))[region],
            "area": np.where(urban, "urban", "rural"),
            **_dwellings(urban, head_age, np.bincount(home), means, rng),
        }
    )
    members = homes.take(home).reset_index(drop=True)
    return members.assign(
        relation=relation,
        age=age,
        sex=np.where(female, "F", "M"),
        education=np.array(_EDUCATION)[level],
        income=np.where(works, np.exp(log_income).round(-2), np.nan),
    )


def _members(head_age: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Each member's household, relation, age and whether female; heads first, then by age."""
    count = len(head_age)
    heads, head_female = np.arange(count), rng.random(count) < 0.42
    coupled = rng.random(count) < 0.66 * np.exp(-(((head_age - 52) / 38) ** 4))
    gap = np.rint(rng.normal(np.where(head_female, 2, -2), 3.5)).astype(np.int64)
    partner_age = (head_age + gap).clip(_ADULT)
    partner_female = head_female == (rng.random(count) < 0.03)

    # Children are born while the younger parent is 19 to 42, and most leave in their twenties.
    of_child = heads.repeat(rng.poisson(np.where(coupled, 2.3, 0.8)))
    younger = np.where(coupled, np.minimum(head_age, partner_age), head_age)[of_child]
    child_age = younger - (19 + 24 * rng.beta(2.2, 2.6, len(of_child))).astype(np.int64)
    at_home = (child_age >= 0) & (child_age < _ADULT + rng.exponential(6, len(of_child)))
    parent_age = head_age + rng.integers(20, 38, count)
    with_parent = (rng.random(count) < 0.08) & (parent_age > 60) & (parent_age < 97)

    kinds = [
        (heads, head_age, head_female),
        (heads[coupled], partner_age[coupled], partner_female[coupled]),
        (of_child[at_home], child_age[at_home], rng.random(at_home.sum()) < 0.49),
        (heads[with_parent], parent_age[with_parent], rng.random(with_parent.sum()) < 0.7),
    ]
    home, age, female = (np.concatenate(part) for part in zip(*kinds, strict=True))
    kind = np.arange(len(kinds)).repeat([len(part[0]) for part in kinds])
    order = np.lexsort([-age, kind, home])
    relation = np.array(["head", "partner", "child", "parent"])[kind]
    return home[order], relation[order], age[order], female[order]


def _education(age: np.ndarray, means: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The highest level finished: more in better-off homes, less for the old and the young."""
    leaning = 0.6 * means - (age - 45) / 50 + rng.normal(0, 0.8, len(age))
    old_enough_for = np.searchsorted([11, 17, 20, 22], age, side="right")
    return np.minimum(np.searchsorted([-1.9, -0.7, 0.4, 1.0], leaning), old_enough_for)


def _dwellings(
    urban: np.ndarray,
    head_age: np.ndarray,
    size: np.ndarray,
    means: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    draw = rng.random(len(urban))
    flat, farm = draw < np.where(urban, 0.6, 0.08), ~urban & (draw > 0.82)
    owned = rng.logistic((head_age - 40) / 15 + 0.5 * means - flat + farm) > 0
    rooms = rng.normal(2.4 + 0.5 * size + 0.4 * means - flat + farm, 0.8)
    return {
        "dwelling": np.select([flat, farm], ["flat", "farm"], "house"),
        "tenure": np.where(owned, "owned", "rented"),
        "rooms": np.rint(rooms).clip(1).astype(np.int64),
    }

"""The linked tables of an invented hospital, as extracted month after month."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._checks import check_count, check_seed
from privnb.datasets._people import people

_FIRST_EXTRACT = np.datetime64("2025-01")
_MONTHS_ON_FILE = 36
_VISITS = 20  # of the average patient, in those months
_ARRIVING, _LEAVING = 0.03, 0.01  # each month
_NOTED = 0.1  # of the visits
_DOCTORS = 40
_DEPARTMENTS = {  # the share of visits, and the typical minutes and cost
    "general practice": (0.50, 20, 90),
    "outpatients": (0.27, 45, 220),
    "emergency": (0.13, 240, 650),
    "surgery": (0.06, 2_000, 5_200),
    "intensive care": (0.04, 5_000, 11_000),
}
_SITES = "chest", "ear", "eye", "skin", "knee", "back", "stomach", "kidney", "liver", "heart"
_COMPLAINTS = (
    *("pain", "infection", "injury", "inflammation", "swelling", "bleeding", "ulcer", "cyst"),
    *("scarring", "tumour", "abscess", "malformation"),
)
_NOTES = (  # around the patient's name and phone number
    ("", " felt better and went home. We will call ", " next week."),
    ("Spoke to ", " about the results. The best number is ", "."),
    ("Seen today: ", " was told to rest, and asked us to ring ", " with a date."),
    ("The family of ", " called from ", " and wants a second opinion."),
)


def hospital(
    patients: int = 2_000, month: int = 0, *, seed: int | None = 0
) -> dict[str, pd.DataFrame]:
    """Generate an invented hospital's patients, their visits and the diagnoses made at each.

    A patient has about 20 visits and 30 diagnoses in three years. The proportions are plausible,
    not measured.

    Parameters
    ----------
    patients, seed
        How many patients the first extract has, and a seed to get the same again.
    month
        Which monthly extract: 0 is that of 1 January 2025. Each month 3% arrive, 1% leave with
        all their rows, and the others keep their rows and gain new ones.

    Returns
    -------
    dict of DataFrame
        ``"patients"``: ``patient_id``, ``name``, ``phone``, ``birth_date``, ``sex`` and
        ``postal_code``. ``"visits"``: ``visit_id``, ``patient_id``, ``doctor_id``, ``admitted``,
        ``discharged``, ``department``, ``cost`` and, for one in ten, a ``note``. ``"diagnoses"``:
        ``visit_id``, ``code`` (invented) and ``description``.

    Examples
    --------
    >>> january, february = hospital(500), hospital(500, month=1)
    >>> list(january), len(january["patients"]), len(february["patients"])
    (['patients', 'visits', 'diagnoses'], 500, 510)
    """
    count, month = check_count(patients, "patients"), check_count(month, "month", least=0)
    everyone = pd.DataFrame()
    present, frailty = np.empty(0, bool), np.empty(0)
    visits: list[pd.DataFrame] = []
    diagnoses, owners = [], []
    # A stream for each month, so that a later extract repeats the earlier ones.
    for now, rng in enumerate(check_seed(seed).spawn(month + 1)):
        leavers = int(_LEAVING * present.sum())
        present[rng.choice(np.flatnonzero(present), leavers, replace=False)] = False
        arrivals = _patients(max(round(_ARRIVING * count), 1) if now else count, len(present), rng)
        everyone = pd.concat([everyone, arrivals], ignore_index=True)
        frailty = np.append(frailty, rng.gamma(2, 0.5, len(arrivals)))
        present = np.append(present, np.ones(len(arrivals), bool))
        months = 1 if now else _MONTHS_ON_FILE
        seen = rng.poisson(frailty * (_VISITS - 1) * months / _MONTHS_ON_FILE) * present
        seen[-len(arrivals) :] += 1
        owner = np.repeat(np.arange(len(seen)), seen)
        end = _FIRST_EXTRACT + np.timedelta64(now, "M")
        start = end - np.timedelta64(months, "M")
        visits.append(_visits(everyone, owner, start, end, sum(map(len, visits)), rng))
        made_at = np.repeat(np.arange(len(owner)), 1 + rng.poisson(0.5, len(owner)))
        diagnoses.append(_diagnoses(visits[-1]["visit_id"], made_at, owner[made_at], rng))
        owners.append((owner, owner[made_at]))

    def of_those_present(parts: list[pd.DataFrame], at: int) -> pd.DataFrame:
        stays = present[np.concatenate([each[at] for each in owners])]
        return pd.concat(parts, ignore_index=True)[stays].reset_index(drop=True)

    return {
        "patients": everyone[present].reset_index(drop=True),
        "visits": of_those_present(visits, 0),
        "diagnoses": of_those_present(diagnoses, 1),
    }


def _serials(prefix: str, numbers: np.ndarray, width: int) -> pd.Series:
    digits = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "").to_pandas()


def _pick(texts: object, places: np.ndarray) -> pd.Series:
    return pd.Series(texts).take(places).reset_index(drop=True)


def _patients(count: int, before: int, rng: np.random.Generator) -> pd.DataFrame:
    traits = ["name", "birth_date", "sex", "postal_code"]
    table = people(count, seed=int(rng.integers(2**32)))[traits].copy()
    table.insert(0, "patient_id", _serials("P", before + 1 + np.arange(count), 7))
    table.insert(2, "phone", _serials("(555) 010-", rng.integers(10_000, size=count), 4))
    return table


def _visits(
    patients: pd.DataFrame,
    owner: np.ndarray,
    start: np.datetime64,
    end: np.datetime64,
    before: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    count = len(owner)
    share, minutes, price = np.array(list(_DEPARTMENTS.values())).T
    department = rng.choice(len(share), count, p=share)
    days = rng.integers((end.astype("M8[D]") - start.astype("M8[D]")).astype(int), size=count)
    since = days * 1_440 + rng.integers(7 * 60, 20 * 60, count)
    admitted = (start + since[np.lexsort([since, owner])].astype("m8[m]")).astype("M8[us]")
    length = rng.lognormal(0, 0.4, count)
    noted = np.flatnonzero(rng.random(count) < _NOTED)
    wording = rng.integers(len(_NOTES), size=len(noted))
    opening, middle, closing = (_pick(part, wording) for part in zip(*_NOTES, strict=True))
    name, phone = (_pick(patients[column], owner[noted]) for column in ("name", "phone"))
    return pd.DataFrame(
        {
            "visit_id": _serials("V", before + 1 + np.arange(count), 8),
            "patient_id": _pick(patients["patient_id"], owner),
            "doctor_id": _serials("D", 1 + rng.integers(_DOCTORS, size=count), 3),
            "admitted": admitted,
            "discharged": admitted + (minutes[department] * length).astype("m8[m]"),
            "department": _pick(list(_DEPARTMENTS), department),
            "cost": (price[department] * length * rng.lognormal(0, 0.2, count)).round(2),
            "note": (opening + name + middle + phone + closing).set_axis(noted),
        },
        index=pd.RangeIndex(count),
    )


def _diagnoses(
    visit_ids: pd.Series, made_at: np.ndarray, owner: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Each patient has a site that troubles them most, and a few complaints are very rare."""
    count = len(made_at)
    weights = 0.47 ** np.arange(len(_COMPLAINTS))
    complaint = rng.choice(len(weights), count, p=weights / weights.sum())
    site = np.where(rng.random(count) < 0.5, owner, rng.integers(len(_SITES), size=count))
    drawn = site % len(_SITES) * len(_COMPLAINTS) + complaint
    codes = [f"{letter}{10 + at}" for letter in "ABCDEFGHJK" for at in range(len(_COMPLAINTS))]
    labels = [f"{site} {complaint}" for site in _SITES for complaint in _COMPLAINTS]
    return pd.DataFrame(
        {
            "visit_id": _pick(visit_ids, made_at),
            "code": _pick(codes, drawn),
            "description": _pick(labels, drawn),
        }
    )

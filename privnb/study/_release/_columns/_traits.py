"""People's traits, gathered from every table and made k-anonymous together."""

import re
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb._data._codes import column_of, encode, group, group_representatives
from privnb._data._column_names import Vocabulary
from privnb._data._people import person_ids
from privnb._data._texts import cell_text, distinct_texts
from privnb._reporting._notices import collected_notices
from privnb._reporting._progress import Progress
from privnb.study._release._columns._cells import cells_at, texts_at
from privnb.study._release._columns._varying import covering_labels
from privnb.study._release._dates._reading import read_dates
from privnb.study._release._dates._shifting import shift_dates
from privnb.study._release._dates._stand_ins import are_placeholders
from privnb.study._release._treatment import Plan, Treatment, places_of
from privnb.study._structure._schema import Place, Schema
from privnb.table import anonymize

BIRTH = Vocabulary(
    "birthdate birthday birthyear dateofbirth ofbirth birthdt brthdtc bdate dob yob born "
    "geburtsdatum nacimiento nascimento naissance 出生日期 生日"
)
_AGE_OR_SEX = Vocabulary("age agegroup sex gender sexo sexe geschlecht edad idade 年龄 性别")
_YEARS = re.compile(r"(?:\[(\d+), (\d+)\]|>= (\d+)|<= (\d+)|(\d+))( or missing)?")


@dataclass(frozen=True, eq=False)
class Traits:
    """The commonest value of each trait, by person code. A date is its year."""

    values: dict[Place, pd.Series]
    varying: dict[Place, tuple[pd.Series, np.ndarray]]  # every value, and whose it is

    @property
    def conflicts(self) -> dict[Place, int]:
        """How many people have more than one value."""
        return {at: int((np.bincount(whose) > 1).sum()) for at, (_, whose) in self.varying.items()}

    def digests(self, place: Place) -> np.ndarray:
        """A number for each person that tells next month whether the value has changed."""
        codes, texts = pd.factorize(person_ids(self.values[place]))
        sums = [zlib.crc32(text.encode(errors="replace")) % 2**16 for text in texts]
        return np.array([*sums, 0])[codes]


def _distinct_values(column: pd.Series, people: np.ndarray) -> np.ndarray:
    """A row for each value of each person, the commonest first. Ties go to the least."""
    filled = np.flatnonzero(column.notna().to_numpy() & (people >= 0))
    if np.bincount(people[filled], minlength=1).max() <= 1:
        return filled
    pairs, count = group([people[filled], encode(column)[0][filled]])
    return filled[group_representatives(pairs, count)][
        np.argsort(-np.bincount(pairs), kind="stable")
    ]


def _years(column: pd.Series, treatment: Treatment, days: np.ndarray) -> pd.Series:
    dates = read_dates(column)
    moments = shift_dates(dates, treatment, days) if treatment.widened else dates.moments
    years = moments.astype("M8[Y]").view(np.int64) + 1970.0
    unknown = np.isnat(dates.moments) | are_placeholders(dates, treatment)
    return pd.Series(np.where(unknown, np.nan, years))


def gather_traits(schema: Schema, plan: Plan, offsets: np.ndarray) -> Traits:
    values, varying = {}, {}
    for place in places_of(plan, "trait"):
        people = schema.people[place[0]]
        people = np.empty(0, np.intp) if people is None else people
        column = column_of(schema.tables[place[0]], place[1])
        if not getattr(column.dtype, "ordered", False):
            column = cells_at(schema, place)
        rows = _distinct_values(column, people)
        every, whose = column.take(rows).reset_index(drop=True), people[rows]
        if plan[place].dated:
            every = _years(every, plan[place], offsets[whose])
            every, whose = every.dropna(), whose[every.notna()]
        holders, first = np.unique(whose, return_index=True)
        if len(holders) < len(whose):
            varying[place] = every, whose
        at = np.full(len(offsets), -1)
        at[holders] = first
        if every.dtype.kind in "biu" and len(holders) < len(offsets):
            every = every.convert_dtypes()
        values[place] = pd.Series(every.array.take(at, allow_fill=True))
    return Traits(values, varying)


def _date_label(years: str, wider: int) -> str:
    """Write a label of years as dates. One of moved years is wider by the largest offset.

    It then holds the true date and the moved one, and says nothing of the gap between them.

    >>> _date_label("1990", 0), _date_label("<= 1959 or missing", 1)
    ('[1990-01-01, 1990-12-31]', '<= 1960-12-31 or missing')
    """
    found = _YEARS.fullmatch(years)
    if not found:
        return "*"
    low, high = found[1] or found[3] or found[5], found[2] or found[4] or found[5]
    first, last = low and f"{int(low) - wider:04}-01-01", high and f"{int(high) + wider:04}-12-31"
    text = f"[{first}, {last}]" if first and last else f">= {first}" if first else f"<= {last}"
    return text + (found[6] or "")


def _label_stratum(values: dict[Place, pd.Series], plan: Plan, k: int) -> dict[Place, np.ndarray]:
    names = {place: f"{place[1]} {at}" for at, place in enumerate(values)}
    frame = {names[place]: column for place, column in values.items()}
    # Nearly every analysis needs age, sex and who has died. Mondrian prices a cut over all the
    # columns, so copies keep a dozen ways of saying where someone lives from outweighing those.
    leading = [v for (_, name), v in values.items() if name in BIRTH or name in _AGE_OR_SEX]
    leading += [v.isna() for place, v in values.items() if plan[place].dated and v.isna().any()]
    copies = max(len(values) - len(leading), 0) // 4
    frame.update({f"copy {at}": column for at, column in enumerate(leading[:4] * copies)})
    table = pd.DataFrame(frame).reset_index(drop=True)
    with collected_notices():
        data = anonymize(
            table.assign(row=table.index), k, list(frame), keep="row", person=False
        ).data.sort_values("row")
    labels = {}
    for place, name in names.items():
        codes, distinct = distinct_texts(data[name])
        labels[place] = np.array([*distinct.to_pylist(), None], dtype=object)[codes]
    return labels


def label_traits(
    traits: Traits, plan: Plan, people: np.ndarray, strata: np.ndarray, k: int
) -> dict[Place, np.ndarray]:
    """The labels of ``people``, in classes of k or more that stay within a stratum."""
    labels = {place: np.full(len(people), None, dtype=object) for place in traits.values}
    with Progress("Forming classes", total=len(people)) as progress:
        for stratum in np.unique(strata):
            rows = np.flatnonzero(strata == stratum)
            values = {place: column.iloc[people[rows]] for place, column in traits.values.items()}
            if values := {place: each for place, each in values.items() if each.notna().any()}:
                for place, texts in _label_stratum(values, plan, k).items():
                    labels[place][rows] = texts
            progress.advance(len(rows))
    classes = group([strata, *(pd.factorize(each)[0] + 1 for each in labels.values())])[0]
    for place, (every, whose) in traits.varying.items():
        class_of = np.full(len(traits.values[place]), -1)
        class_of[people] = classes
        wanted = np.setdiff1d(class_of[np.flatnonzero(np.bincount(whose) > 1)], [-1])
        if len(wanted):
            wider = pd.Series(classes).map(covering_labels(every, whose, class_of, wanted, k))
            labels[place][wider.notna()] = wider.dropna().to_numpy(object)
    for place in [place for place in labels if plan[place].dated]:
        codes, years = pd.factorize(labels[place])
        ranges = (_date_label(each, plan[place].widened) for each in years)
        labels[place] = np.array([*ranges, None], dtype=object)[codes]
    return labels


def write_labels(labels: np.ndarray, people: np.ndarray, source: pd.Series) -> pd.Series:
    """Each row's label. Numbers and truth values that were left as they are keep their type."""
    codes, texts = pd.factorize(labels)
    codes = codes[people]
    if source.dtype.kind in "biuf" and (codes >= 0).any():
        used = pd.Series(np.unique(codes[codes >= 0]))
        shown = pd.Series(texts[used], index=used)
        if source.dtype.kind == "b":
            values = shown.map({"True": True, "False": False})
        else:
            values = pd.to_numeric(shown, errors="coerce")
        if values.notna().all():
            values = values.convert_dtypes() if (codes < 0).any() else values
            return values.reindex(codes).reset_index(drop=True)
    return texts_at(pa.array(map(cell_text, texts), pa.large_string()), codes)


def read_alike(labels: pd.Series, source: pd.Series) -> bool:
    """Whether every row's label is its own value."""
    (codes, texts), (own_codes, own_texts) = distinct_texts(labels), distinct_texts(source)
    places = pd.Index(texts.to_pylist()).get_indexer_for(own_texts.to_pylist())
    return bool((places >= 0).all()) and np.array_equal(codes, np.append(places, -1)[own_codes])

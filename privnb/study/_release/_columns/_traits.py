"""People's traits, gathered from every table and made k-anonymous together."""

import re
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb._data._codes import column_of, encode, group
from privnb._data._column_names import Vocabulary
from privnb._data._people import person_ids
from privnb._data._texts import cell_text, distinct_texts
from privnb._reporting._notices import collected_notices
from privnb._reporting._progress import Progress
from privnb.study._release._columns._cells import cells_at, texts_at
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
    """One value of each trait by person code. A date is the year that its offset moves it to."""

    values: dict[Place, pd.Series]
    conflicts: dict[Place, int]  # how many people have more than one value

    def digests(self, place: Place) -> np.ndarray:
        """A number for each person that tells next month whether the value has changed."""
        codes, texts = pd.factorize(person_ids(self.values[place]))
        sums = [zlib.crc32(text.encode(errors="replace")) % 2**16 for text in texts]
        return np.array([*sums, 0])[codes]


def _commonest(column: pd.Series, people: np.ndarray, count: int) -> tuple[pd.Series, int]:
    """Each person's commonest value, and how many have several. Ties go to the least."""
    filled = np.flatnonzero(column.notna().to_numpy() & (people >= 0))
    row_of, conflicts = np.full(count, -1), 0
    if np.bincount(people[filled], minlength=1).max() > 1:
        pairs, size = group([people[filled], encode(column)[0][filled]])
        example = np.empty(size, np.intp)
        example[pairs] = filled
        conflicts = int((np.bincount(people[example]) > 1).sum())
        ranked = example[np.argsort(-np.bincount(pairs), kind="stable")]
        filled = ranked[np.unique(people[ranked], return_index=True)[1]]
    row_of[people[filled]] = filled
    if column.dtype.kind in "biu" and (row_of < 0).any():
        column = column.convert_dtypes()
    return pd.Series(column.array.take(row_of, allow_fill=True)), conflicts


def _moved_years(column: pd.Series, treatment: Treatment, days: np.ndarray) -> pd.Series:
    dates = read_dates(column)
    years = shift_dates(dates, treatment, days).astype("M8[Y]").view(np.int64) + 1970.0
    unknown = np.isnat(dates.moments) | are_placeholders(dates, treatment)
    return pd.Series(np.where(unknown, np.nan, years))


def gather_traits(schema: Schema, plan: Plan, offsets: np.ndarray) -> Traits:
    values, conflicts = {}, {}
    for place in places_of(plan, "trait"):
        people = schema.people[place[0]]
        column = column_of(schema.tables[place[0]], place[1])
        if not getattr(column.dtype, "ordered", False):
            column = cells_at(schema, place)
        whose = np.empty(0, np.intp) if people is None else people
        column, conflicts[place] = _commonest(column, whose, len(offsets))
        dated = plan[place].dated
        values[place] = _moved_years(column, plan[place], offsets) if dated else column
    return Traits(values, conflicts)


def _date_label(years: str | None) -> str | None:
    """Widen a label of moved years by the largest offset.

    It then holds the true date and the moved one, and says nothing of the gap between them.

    >>> _date_label("1990"), _date_label("<= 1959 or missing")
    ('[1989-01-01, 1991-12-31]', '<= 1960-12-31 or missing')
    """
    found = _YEARS.fullmatch(years or "")
    if not found:
        return years and "*"
    low, high = found[1] or found[3] or found[5], found[2] or found[4] or found[5]
    first, last = low and f"{int(low) - 1:04}-01-01", high and f"{int(high) + 1:04}-12-31"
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
        texts = distinct.to_pylist()
        texts = list(map(_date_label, texts)) if plan[place].dated else texts
        labels[place] = np.array([*texts, None], dtype=object)[codes]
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

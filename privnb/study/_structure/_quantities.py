"""Numbers that are written with their unit, such as ``12 kg`` or ``$1,200``."""

import numpy as np
import pandas as pd

# A list, since "12 Elm" is an address. One letter needs a space, since "3L" may be a class.
_UNITS = (
    "kg mg mcg ug µg μg ng pg lb lbs oz ml dl cl fl cc mm cm km mi ft in mmol umol µmol mol meq iu "
    "mmhg kpa bpm kcal kj kwh kw mph ms sec secs seconds min mins minutes hr hrs hour hours day "
    "days week weeks units kb mb gb eur usd gbp chf °c °f ° % € £"
)
_UNIT = rf"(?: ?(?:{'|'.join(_UNITS.split())})| [glmshu])(?:/[a-zµ]{{1,4}}[23²]?)?"
_AMOUNT = r"[-+]?(?:[0-9]{1,3},[0-9]{3}(?:\.[0-9]+)?|[0-9]{1,6}(?:\.[0-9]+|,[0-9]{1,2})?)"
_QUANTITY = rf"(?i)^\s*(?:[$€£¥] ?({_AMOUNT})|({_AMOUNT}){_UNIT})\s*$"


def read_quantities(cells: pd.Series) -> np.ndarray:
    """The number in each cell that has a unit, and NaN for the others.

    >>> read_quantities(pd.Series(["12 kg", "$1,200", "5,5 mmol/L", "12 Elm", "7", None])).tolist()
    [12.0, 1200.0, 5.5, nan, nan, nan]
    """
    codes, texts = pd.factorize(cells.astype("string"))
    parts = pd.Series(texts, dtype=object).str.extract(_QUANTITY).astype("string")
    amounts = parts[0].fillna(parts[1]).str.replace(r",([0-9]{3})", r"\1", regex=True)
    numbers = amounts.str.replace(",", ".").astype("Float64").to_numpy(float, na_value=np.nan)
    return np.append(numbers, np.nan)[codes]

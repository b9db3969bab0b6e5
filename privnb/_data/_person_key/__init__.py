"""Finding the column or index level that says whose row it is.

Three steps, which the Dask engine takes too. A sample of rows gives the *candidates*
(``_candidates``). One pass over each counts its ids and picks a few rows of some that repeat
(``_repeats``). Those rows show what stays fixed within an id (``_evidence``), and that decides
(``_choice``). Rows are picked by their position alone, so partitions do not change the answer.
"""

from privnb._data._person_key._find import find_person, rows_at

__all__ = ["find_person", "rows_at"]

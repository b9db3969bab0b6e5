"""What every typed format refuses: a file that its library cannot read, or one too large."""

from collections.abc import Iterator
from contextlib import contextmanager

from privnb.errors import InputError

MOST_CELLS = 500_000_000  # 4 GB as numbers


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Turn a library's own errors, some of which quote the data, into an InputError."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            "It needs more memory than is free, or is damaged. Export fewer columns."
        ) from None
    except PermissionError:
        raise InputError("Permission denied. Check who may read the file.") from None
    except Exception:
        raise InputError(f"It is damaged or is not a {kind} file. Save it again.") from None


def check_cells(rows: int, columns: int) -> None:
    """Refuse too many cells. A packed file's size says little about the memory that it takes."""
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The table is too large: it has {rows:,} rows of {columns:,} columns, and privnb.read "
            f"takes up to {MOST_CELLS:,} cells. Export fewer columns, or load it as Parquet with "
            "Dask (dask.dataframe.read_parquet) and `import privnb.dask`."
        )

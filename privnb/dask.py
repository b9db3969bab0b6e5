"""Importing this gives Dask frames the ``.priv`` accessor. It needs the extra ``dask``.

``import privnb`` does it for you if ``dask.dataframe`` is already loaded.
"""

from typing import NoReturn

from privnb._checks import import_extra
from privnb.accessor import _Accessor, _FrameAccessor, _SeriesAccessor, _Verb
from privnb.errors import InputError

__all__: list[str] = []

_extensions = import_extra("dask.dataframe.extensions", "dask")


class _Unserved(InputError, AttributeError):
    """Also an AttributeError, so that completion and ``hasattr`` keep working."""


@_extensions.register_dataframe_accessor("priv")
class _DaskFrameAccessor(_Accessor):
    """Audit this table, release it, or answer questions about it, on Dask's workers."""

    audit = _Verb("privnb.table")
    kanon = _Verb("privnb.table")
    crosstab = _Verb("privnb.table")
    laplace = _Verb("privnb.dp")
    gaussian = _Verb("privnb.dp")
    histogram = _Verb("privnb.dp")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or name not in vars(_FrameAccessor):
            raise AttributeError(name)
        raise _Unserved(
            f"Dask cannot serve {name}. A Dask frame has audit, kanon, crosstab, laplace, "
            "gaussian and histogram; for the rest, use a pandas frame from .compute() or "
            ".head(n)."
        )


_extensions.register_series_accessor("priv")(_SeriesAccessor)

"""GPX, in which phones and sports watches record where somebody went."""

import io
from collections.abc import Iterator
from xml.etree import ElementTree

from privnb._io._reading._values._cells import Cells, as_cells, tidy
from privnb.errors import InputError

_POINTS = ("trkpt", "rtept", "wpt")


def gpx_columns(raw: bytes, user: str) -> dict[str, Cells]:
    """A row for each point. A file is one person's, so ``user`` is the same throughout."""
    try:
        points = list(_points(raw))
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InputError("It is not well-formed XML, as GPX is. Export it again.") from None
    if not points:
        raise InputError("It holds no points of a track, a route or a place. Check the export.")
    names = dict.fromkeys(name for point in points for name in point)
    columns = {name: tidy(as_cells([point.get(name) for point in points])) for name in names}
    return {"user": as_cells([user] * len(points)), **columns}


def _points(raw: bytes) -> Iterator[dict[str, str | None]]:
    track = 1
    for _, element in ElementTree.iterparse(io.BytesIO(raw)):
        tag = _local_name(element)
        if tag in _POINTS:
            leaves = (field for field in element.iterfind(".//*") if not len(field) and field.text)
            fields = {_local_name(field): field.text for field in leaves}
            number = None if tag == "wpt" else str(track)
            yield {"track": number, "lat": element.get("lat"), "lon": element.get("lon"), **fields}
            element.clear()
        elif tag in ("trk", "rte"):
            track += 1


def _local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]

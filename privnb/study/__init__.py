"""Linked tables: audit and release them as one."""

from typing import TYPE_CHECKING

from privnb._lazy import load_by_name
from privnb.study._audit._report import StudyAudit
from privnb.study._release._report import StudyRelease
from privnb.study._secret import read_key
from privnb.study._source import StudySource
from privnb.study._study import Study

if TYPE_CHECKING:
    from privnb.widgets._study import explore

__all__ = ["Study", "StudyAudit", "StudyRelease", "StudySource", "explore", "read_key"]

__getattr__, __dir__ = load_by_name(__name__, explore="privnb.widgets._study")

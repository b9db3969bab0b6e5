"""Linked tables: audit and release them as one."""

from privnb.study._audit._report import StudyAudit
from privnb.study._release._report import StudyRelease
from privnb.study._study import Study

__all__ = ["Study", "StudyAudit", "StudyRelease"]

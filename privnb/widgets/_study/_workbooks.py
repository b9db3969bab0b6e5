"""Whether "Audit with privnb" opens a workbook as a study, or as one table."""

from pathlib import Path

from privnb._reporting._notices import collected_notices
from privnb.errors import InputError
from privnb.study import Study, StudySource


def has_linked_sheets(path: str) -> bool:
    """A sheet of notes beside the data makes no study. A question that it would ask does."""
    try:
        with collected_notices():
            source = StudySource(Path(path).absolute())
            tables = [table for table in source.tables.values() if table is not None]
            if sum(not table.empty for table in tables) < 2:
                return False
            unread = [label for label, table in source.tables.items() if table is None]
            study = Study(source, leave_out=unread)
    except InputError as refusal:
        return hasattr(refusal, "answers")
    return len(study.people) > 1 or bool((study.links["table"] != study.links["to_table"]).any())

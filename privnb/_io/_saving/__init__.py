"""Writing files: whole or not at all, never over the user's data, and with text that stays text."""

from privnb._io._saving._drafts import PathLike, as_path, new_folder, replacing, write_text
from privnb._io._saving._formulas import guard_formula, unguard_formula
from privnb._io._saving._overwriting import note_read, sparing_data
from privnb._io._saving._saved import digest_of, files_saved_by, forget_saved, note_saved
from privnb._io._saving._sheets import write_sheets
from privnb._io._saving._tables import write_table

__all__ = [
    "PathLike",
    "as_path",
    "digest_of",
    "files_saved_by",
    "forget_saved",
    "guard_formula",
    "new_folder",
    "note_read",
    "note_saved",
    "replacing",
    "sparing_data",
    "unguard_formula",
    "write_sheets",
    "write_table",
    "write_text",
]

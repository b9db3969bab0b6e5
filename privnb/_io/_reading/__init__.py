"""Reading files: the same table however it was saved, or a message that names the cause."""

from privnb._io._reading._files import format_of
from privnb._io._reading._read import read
from privnb._io._reading._typed._readstat import stored_codes

__all__ = ["format_of", "read", "stored_codes"]

"""The secret key, for a line of code that must not show it."""

from privnb._io import _key_files
from privnb._io._saving import PathLike
from privnb.errors import InputError


def read_key(path: PathLike | None = None) -> bytes:
    """Read the secret key from a key file. Pass it straight on, or a notebook would show it.

    Parameters
    ----------
    path
        The key file. Without one, the key is that in the environment variable ``PRIVNB_KEY``.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import pathlib, tempfile, privnb
    >>> study = privnb.Study(privnb.datasets.hospital(100))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "study.key")
    ...     _ = file.write_text("an example, not a real key")
    ...     study.anonymize(5, read_key(file)).people
    100
    """
    key = _key_files.read_key(path)
    if key is None:
        raise InputError(f"{_key_files.KEY_VARIABLE} is not set. Set it, or name a key file.")
    return key

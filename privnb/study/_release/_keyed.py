"""All that comes from the secret key: tokens, offsets, and the seal on what a release remembers."""

import hashlib
import hmac

import numpy as np
import pyarrow as pa
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from privnb._reporting._progress import Progress

MOST_WEEKS = 52
# No digit and no vowel, so that no reader takes a token for a number, a date, an id or a word.
_LETTERS = np.frombuffer(b"bcdfghjkmnpqrstv", np.uint8)
_TOKEN_BYTES = 10
_BLOCK = 2**16


def _subkey(secret: bytes, purpose: str) -> bytes:
    # No text is encoded with this first byte, so a subkey is no token of ``pseudonymize``.
    return hmac.digest(secret, b"\xfe" + purpose.encode(errors="surrogatepass"), "sha256")


def _digests(ids: pa.Array, subkey: bytes) -> np.ndarray:
    """Keyed BLAKE2 of each id. It is a MAC as HMAC is, and several times quicker here."""
    start = hashlib.blake2s(key=subkey, digest_size=_TOKEN_BYTES).copy
    digests = bytearray()
    with Progress("Making tokens", total=len(ids)) as progress:
        for at in range(0, len(ids), _BLOCK):
            block = ids.slice(at, _BLOCK).cast(pa.large_binary())
            for text in block.to_numpy(zero_copy_only=False).tolist():
                state = start()
                state.update(text)
                digests += state.digest()
            progress.advance(_BLOCK)
    return np.frombuffer(digests, np.uint8).reshape(-1, _TOKEN_BYTES)


def tokens_of(ids: pa.Array, namespace: str, secret: bytes) -> pa.Array:
    """A token of 20 letters for each id. Patient 7 and visit 7 get different ones."""
    digests = _digests(ids, _subkey(secret, f"token {namespace}"))
    letters = _LETTERS[np.stack([digests >> 4, digests & 15], axis=2)]
    ends = np.arange(len(ids) + 1, dtype=np.int64) * 2 * _TOKEN_BYTES
    return pa.LargeStringArray.from_buffers(len(ids), pa.py_buffer(ends), pa.py_buffer(letters))


def marks_of(texts: pa.Array, purpose: str, secret: bytes) -> np.ndarray:
    """Sorted numbers, by which two releases can count the texts that they have in common."""
    digests = _digests(texts, _subkey(secret, f"mark {purpose}"))
    return np.sort(digests[:, :8].copy().view("<u8").ravel())


def offsets_of(ids: pa.Array, secret: bytes) -> np.ndarray:
    """Each person's offset in days: whole weeks, never zero, and up to a year either way."""
    numbers = _digests(ids, _subkey(secret, "offset"))[:, :8].copy().view("<u8").ravel()
    weeks = (numbers % (2 * MOST_WEEKS)).astype(np.int64) - MOST_WEEKS
    return 7 * (weeks + (weeks >= 0))


def _cipher(secret: bytes) -> AESSIV:
    return AESSIV(_subkey(secret, "seal, first half") + _subkey(secret, "seal, second half"))


def seal(data: bytes, secret: bytes) -> bytes:
    """Encrypt and authenticate with AES-256-SIV (RFC 5297), which needs no nonce."""
    return _cipher(secret).encrypt(data, None)


def unseal(sealed: bytes, secret: bytes) -> bytes | None:
    """Undo ``seal``. Another key, or a changed byte, gives None.

    >>> unseal(seal(b"kept", b"one key"), b"one key"), unseal(seal(b"kept", b"one key"), b"other")
    (b'kept', None)
    """
    try:
        return _cipher(secret).decrypt(sealed, None)
    except InvalidTag:
        return None

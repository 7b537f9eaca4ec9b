"""Hash rows of numbers, to recognise them and to put them in a canonical order."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banditlib.arrays import Floats

Hashes = NDArray[np.uint64]
CHUNK_CELLS = 2**15


def mix_bits(values: Hashes) -> Hashes:
    """Scramble each value with the SplitMix64 finaliser. Products wrap around."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


def hash_columns(*columns: ArrayLike) -> Hashes:
    """Return a hash of each row of some columns, which depends on their order."""
    hashes = np.ones(1, np.uint64)
    for column in map(np.asarray, columns):
        bits = column if column.dtype == np.uint64 else (column + 0.0).view(np.uint64)
        hashes = mix_bits(hashes + bits) + 1
    return hashes


def hash_rows(table: Floats) -> Hashes:
    """Return a hash of each row, in a fraction of the time of `hash_columns`."""
    multipliers = mix_bits(np.arange(1, table.shape[1] + 1, dtype=np.uint64)) | 1
    chunks = np.array_split(table.view(np.uint64), 1 + table.size // CHUNK_CELLS)
    # A round number's low bits are all 0, so the high ones are copied into them.
    sums = [np.einsum("xi,i->x", bits ^ (bits >> 32), multipliers) for bits in chunks]
    return mix_bits(np.concatenate(sums))


def hash_unordered_rows(table: Floats) -> Hashes:
    """Return a weak hash of each row that ignores the order of the columns."""
    return mix_bits(np.einsum("xi->x", np.asarray(table).view(np.uint64)))

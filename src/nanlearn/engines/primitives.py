"""What kernels of several engines are built from: indices, bits and random numbers."""

import numpy as np
from numpy.typing import NDArray

from nanlearn.runtime.compile import kernel

unsigned = np.uint64
"""An unsigned index spares Numba's check for a negative one, which stops loops from vectorising."""

# Multiplying by a de Bruijn sequence gives each of 64 single bits its own top six bits.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_PLACES = np.argsort([(_DE_BRUIJN << place >> 58) & 63 for place in range(64)])


@kernel
def lowest_bit(word: np.uint64) -> int:
    """The place of the lowest set bit of a word that is not 0."""
    return _BIT_PLACES[(word & -word) * unsigned(_DE_BRUIJN) >> unsigned(58)]


@kernel
def uniform(state: NDArray[np.uint64]) -> float:
    """The next number in [0, 1) of Knuth's 64-bit linear congruential generator."""
    state[0] = state[0] * unsigned(6364136223846793005) + unsigned(1442695040888963407)
    return (state[0] >> unsigned(11)) / 2.0**53

"""The one way that kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

Kernel = Callable[..., Any]


def _compile(function: Kernel, **options: Any) -> Kernel:
    # Serial and GIL-free: `parallel=True` is unsafe under fork and threads.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable, so there is nowhere to cache.
        return njit(**options)(function)


kernel: Callable[[Kernel], Kernel] = _compile
"""Compile with exact floating-point order."""

vector_kernel: Callable[[Kernel], Kernel] = partial(
    _compile, fastmath={"reassoc", "contract", "nsz", "arcp"}
)
"""Compile with sums free to be reordered, so that they vectorise. NaN and infinity still work."""


def plain_floats(array: Any) -> Any:
    """The array as kernels take it. Any other layout, or a read-only one, would compile anew."""
    ready = array.dtype == np.float64 and array.flags.carray
    return array if ready else np.array(array, dtype=np.float64, order="C")

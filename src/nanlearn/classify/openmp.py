"""Calling libraries that use OpenMP, without the hang that it causes after a fork."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


def on_new_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    """Run `work` on a thread that ends with it.

    GNU OpenMP keeps a team of workers for each calling thread, and a forked child waits for ever
    for the team of its parent. A new thread inherits no team and leaves none behind.
    """
    pool = ThreadPoolExecutor(1)
    try:
        result = pool.submit(work, *arguments).result()
    except KeyboardInterrupt:
        pool.shutdown(wait=False)
        raise
    pool.shutdown()
    return result

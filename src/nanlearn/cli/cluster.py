"""Sending joblib's work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from nanlearn.errors import InputError


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside the block, `joblib.Parallel` runs on the scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError('--dask needs Dask. In the checkout, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout="10s")
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield

"""Small matrix products between the host's passes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# The controller knows only the libraries that are loaded when it is made.
_thread_pools, _blas_lock = cache(ThreadpoolController), threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's idle threads spin, on the cores that the host needs for the next frames."""
    with _blas_lock, _thread_pools().limit(limits=1, user_api="blas"):
        yield

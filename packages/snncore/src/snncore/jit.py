"""Compiling with Numba, which importing this module loads."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and keep the code on disk if there is anywhere to write it."""
    compiled = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # A read-only install with no home folder compiles each time.
        compiled.enable_caching()
    return compiled

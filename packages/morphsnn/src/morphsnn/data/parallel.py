"""Decoding files on several threads, in order and in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from morphsnn.data.images import quiet_pillow

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 16
ITEMS_PER_THREAD = 8
# Smaller files spend their time in Python, where threads only wait for each other.
LEAST_BYTES_FOR_THREADS = 48 << 10


def decoded(
    decode: Callable[[Item], Result], items: Sequence[Item], paths: Sequence[Path]
) -> Iterator[Result]:
    """`map(decode, items)`, where each item is read from its file in `paths`."""
    import torch

    threads = min(torch.get_num_threads(), MOST_THREADS) if _are_large(paths) else 1
    step = ITEMS_PER_THREAD * threads
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), step):
            some = items[start : start + step]
            with quiet_pillow():
                results = list(pool.map(decode, some) if threads > 1 else map(decode, some))
            yield from results


def _are_large(paths: Sequence[Path]) -> bool:
    sizes = [path.stat().st_size for path in paths[:: len(paths) // 32 + 1] if path.is_file()]
    return len(sizes) > 1 and fmean(sizes) >= LEAST_BYTES_FOR_THREADS

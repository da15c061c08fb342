"""Decoding images on several threads, in order and in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from morphsnn.data.images import quiet_pillow

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_THREAD = 16


def decoded(decode: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    threads = torch.get_num_threads()
    step = ITEMS_PER_THREAD * threads
    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 else map
        for start in range(0, len(items), step):
            with quiet_pillow():
                results = list(each(decode, items[start : start + step]))
            yield from results

"""Compiling a kernel's task, and the one parallel loop that calls any task by its address.

A parallel loop for each kernel would have Numba optimise the task again in every wrapper that it
puts around the loop, which doubles the wait for a first step.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from snncore import arithmetic, jit

Task = Callable[[Any, Any, int, int], None]

ROOM_BYTES = 1024
# An entry takes the address of a job and its extra, the task's index and the thread's.
_ENTRY = (types.none, (types.int64,) * 3)


def compile_task(task: Task) -> Callable[[Any, Any, int], int]:
    """Gives `stage(job, extra, room)`, which copies both to `room` and returns the task's entry."""
    register_jitable(error_model="numpy", no_cfunc_wrapper=True)(task)
    digest = _source_digest(Path(inspect.getfile(task)).parent)

    def stage(job: Any, extra: Any, room: int) -> Any:
        _ = digest  # Closure variables are part of the cache's key.
        return _entry(task, (job, extra), room)

    stage.__qualname__ = task.__name__  # Gives each kernel cache files of its own.
    return jit.kernel(stage, error_model="numpy", no_cfunc_wrapper=True)  # type: ignore[no-any-return]


@functools.cache
def _source_digest(folder: Path) -> str:
    """Numba's cache notices changes to one file only, and a kernel is made of several."""
    sources = {Path(arithmetic.__file__), *Path(__file__).parent.glob("*.py"), *folder.glob("*.py")}
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()


@intrinsic
def _entry(typing: Any, task: Any, pair: Any, room: Any) -> Any:
    """Store the pair at `room`, and make a function that runs the task on what is stored there."""
    called = typing.resolve_function_type(task, (*pair, types.int64, types.int64), {})

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, values, address = arguments
        assert context.get_abi_sizeof(values.type) <= ROOM_BYTES
        convention, stored = context.call_conv, values.type.as_pointer()
        builder.store(values, builder.inttoptr(address, stored), align=1)

        entry = ir.Function(builder.module, convention.get_function_type(*_ENTRY), "entry")
        entry.linkage = "internal"
        inside = ir.IRBuilder(entry.append_basic_block())
        address, index, thread = convention.get_arguments(entry)
        given = cgutils.unpack_tuple(inside, inside.load(inside.inttoptr(address, stored), align=1))
        context.get_function(task, called)(inside, [*given, index, thread])
        convention.return_native_none(inside)
        return builder.ptrtoint(entry, ir.IntType(64))

    return types.int64(task, pair, types.int64), lower


@intrinsic
def _call(typing: Any, entry: Any, room: Any, index: Any, thread: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        convention = context.call_conv
        function = builder.inttoptr(
            arguments[0], convention.get_function_type(*_ENTRY).as_pointer()
        )
        status, _ = convention.call_function(builder, function, *_ENTRY, arguments[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.void(*(types.int64,) * 4), lower


@jit.kernel
def run_alone(entry: int, room: int, tasks: int) -> None:
    for index in range(tasks):
        _call(entry, room, index, 0)


@functools.partial(jit.kernel, parallel=True, error_model="numpy")
def run_shared(entry: int, room: int, tasks: int, threads: int) -> None:
    for part in numba.prange(threads):
        thread = numba.int64(part)
        for index in range(thread * tasks // threads, (thread + 1) * tasks // threads):
            _call(entry, room, index, thread)

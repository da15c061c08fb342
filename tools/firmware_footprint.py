"""Build the five images with PlatformIO, and print their flash, RAM and deepest stack.

python tools/firmware_footprint.py MODEL --out DIR
"""

import argparse
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile

from core_builds import run
from offline_platformio import build_all
from snncore.app.command import print_table

FLASH_SECTIONS = (".text", ".rodata", ".checksum", ".ARM.exidx", ".data")
# What an interrupt pushes, with its padding: with the FPU's registers, and without.
INTERRUPT_FRAME_BYTES = {True: 108, False: 36}
_INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(\S+)\t?(.*)$")
_FUNCTION = re.compile(r"^([0-9a-f]{8}) <.*>:$")


@dataclass(frozen=True)
class Footprint:
    """In bytes. `ram` is all of it: `buffers`, the rest of the variables, and `stack_reserved`."""

    flash: int
    ram: int
    buffers: int
    stack_reserved: int
    stack_bound: int


def symbols(image: Path) -> dict[str, tuple[int, int]]:
    """Each symbol's address and size."""
    with image.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        return {each.name: (each["st_value"], each["st_size"]) for each in table}


def measure(image: Path) -> Footprint:
    with image.open("rb") as file:
        sections = {each.name: each.data() for each in ELFFile(file).iter_sections()}
    flash = b"".join(sections.get(name, b"") for name in FLASH_SECTIONS)
    ram = sum(len(sections.get(name, b"")) for name in (".stack", ".data", ".bss"))
    named = symbols(image)
    words = np.frombuffer(flash, "<u4", len(flash) // 4).tolist()
    vectors = (named["vectors"][1] + named["interrupts"][1]) // 4
    stack = stack_bound(image, words[1], set(words[2:vectors]) - {0}, set(words[vectors:]))
    return Footprint(len(flash), ram, named["slots"][1], len(sections[".stack"]), stack)


def stack_bound(image: Path, reset: int, handlers: set[int], constants: set[int]) -> int:
    """The deepest chain of calls, with the deepest interrupt on top. Interrupts do not nest.

    It counts every push of a function at once, and takes a call through a pointer to reach any
    function whose address is among `constants`.
    """
    listing = run("arm-none-eabi-objdump", "-d", "--no-show-raw-insn", image)
    frames, callees, owner = defaultdict(int), defaultdict(set), {}
    entries = {int(at[1], 16) for at in map(_FUNCTION.match, listing.splitlines()) if at}
    pointed_to = entries & {each - 1 for each in constants}
    function, runs_on = None, False
    for line in listing.splitlines():
        if start := _FUNCTION.match(line):
            if runs_on:  # The compiler's library has functions that fall into the next.
                callees[function].add(int(start[1], 16))
            function = int(start[1], 16)
        elif (found := _INSTRUCTION.match(line)) and not found[2].startswith((".", "nop")):
            address, name, operands = found.groups()
            owner[int(address, 16)] = function
            frames[function] += _bytes_pushed(name, operands)
            if target := re.search(r"([0-9a-f]+) <[^@]*$", operands.partition("@")[0]):
                callees[function].add(int(target[1], 16))
            elif name.startswith(("blx", "bx")) and operands != "lr":
                callees[function] |= pointed_to
            runs_on = not (name in ("b.n", "b.w", "bx") or re.search(r"^pc,|pc}", operands))

    def depth(at: int, callers: frozenset[int] = frozenset()) -> int:
        within = callers | {at}
        reached = {owner[each] for each in callees[at] if each in owner} - within
        return frames[at] + max((depth(each, within) for each in reached), default=0)

    interrupt = max(depth(each - 1) for each in handlers)
    return depth(reset - 1) + INTERRUPT_FRAME_BYTES["\tvldr" in listing] + interrupt


def _bytes_pushed(name: str, operands: str) -> int:
    if name.startswith("vpush"):
        first, *last = map(int, re.findall(r"\d+", operands))
        return (8 if "d" in operands else 4) * (1 + max(last, default=first) - first)
    if name.startswith("push") or (name.startswith("stmdb") and operands.startswith("sp!")):
        return 4 * (1 + operands.partition("{")[2].count(","))
    lowered = re.search(r"\[sp, #-(\d+)\]!", operands)
    if name.startswith("sub") and operands.startswith("sp,"):
        lowered = re.search(r"#(\d+)", operands)
        if not lowered:
            raise ValueError(f"no bound: the stack grows by `{name} {operands}`")
    return int(lowered[1]) if lowered else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a folder that gen1c export-c wrote")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    images = build_all(arguments.out, arguments.model)
    header = ("Bytes", "flash", "all RAM", "of it, input buffers", "stack", "deepest stack")
    rows = [
        (board, *(f"{n:,}" for n in vars(measure(at)).values())) for board, at in images.items()
    ]
    print_table([header, *rows])

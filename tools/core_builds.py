"""Programs around the C core, built for the host or a Cortex-M and run there or in QEMU."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FIRMWARE = Path(__file__).resolve().parents[1] / "firmware"
CORE, PROGRAMS = FIRMWARE / "core", FIRMWARE / "tests" / "core"
ARM_GCC, QEMU = "arm-none-eabi-gcc", "qemu-system-arm"
WARNINGS = ("-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")
SANITIZERS = ("-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


def core_flags() -> list[str]:
    """Those of the board images, from the one place that sets them."""
    [flags] = re.findall(r"set\(EMDD_FLAGS (.*)\)", (CORE / "CMakeLists.txt").read_text())
    return flags.split()


def core_sources() -> list[Path]:
    return sorted((CORE / "src").glob("*.c"))


def is_sequential(export: Path) -> bool:
    return "#define EMDD_MODEL_SEQUENTIAL" in (export / "emdd_model.h").read_text()


def run(*command: object, cwd: Path | None = None) -> str:
    """The command's output. If it fails, the error holds all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Target:
    """A processor, and for an Arm one the QEMU machine that has it."""

    name: str
    compiler: str
    flags: tuple[str, ...]
    machine: str | None = None

    def build(self, program: Path, inputs: Sequence[object], export: Path) -> Path:
        """Compile and link `inputs`, which are files and flags, with the model in `export`."""
        model = f"-I{export}", export / "emdd_model.c"
        run(*self._command(export), *inputs, *model, "-lm", "-o", program)
        return program

    def build_with_core(self, source: Path, export: Path, folder: Path, *flags: str) -> Path:
        """`source` as a program in `folder`. The core is compiled once for all models."""
        start_up = ["--specs=rdimon.specs", PROGRAMS / "mps2.c"] if self.machine else []
        objects = _compiled_core(*self._command(export), *core_flags(), *flags)
        for name, content in objects.items():
            (folder / name).write_bytes(content)
        inputs = [*core_flags(), *flags, *start_up, source, *(folder / name for name in objects)]
        return self.build(folder / f"{source.stem}_{self.name}", inputs, export)

    def run(self, program: Path, *arguments: str, cwd: Path) -> str:
        """Semihosting splits arguments at spaces, so give files by their names in `cwd`."""
        if self.machine is None:
            return run(program, *arguments, cwd=cwd)
        semihosting = ",arg=".join(["enable=on,target=native", program.name, *arguments])
        options = "-display", "none", "-nic", "none", "-semihosting-config", semihosting
        return run(QEMU, "-machine", self.machine, *options, "-kernel", program, cwd=cwd)

    def _command(self, export: Path) -> tuple[str, ...]:
        option = f"-DEMDD_SEQUENTIAL={is_sequential(export):d}"
        return self.compiler, "-std=c99", *WARNINGS, *self.flags, f"-I{CORE / 'include'}", option


@cache
def _compiled_core(*command: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        run(*command, "-c", *core_sources(), cwd=Path(scratch))
        return {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}


_ARM = "-mthumb", f"-T{PROGRAMS / 'mps2.ld'}", "-Wl,--gc-sections"
_FPU = "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"
HOST = Target("host", os.environ.get("CC", "cc"), SANITIZERS)
M4F = Target("m4f", ARM_GCC, ("-mcpu=cortex-m4", *_FPU, *_ARM), "mps2-an386")
M3 = Target("m3", ARM_GCC, ("-mcpu=cortex-m3", *_ARM), "mps2-an385")

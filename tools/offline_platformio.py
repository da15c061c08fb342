"""Make `pio run` build with the system's Arm compiler, where its registry cannot be reached.

    pip install "platformio>=6.2,<6.3" scons==4.11.1
    python tools/offline_platformio.py

This writes firmware/offline.ini and firmware/.offline. Delete offline.ini to go back.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from core_builds import FIRMWARE, is_sequential

TOOLS = Path(__file__).resolve().parent
BOARDS = ("disco_l475vg_iot01a", "nrf52840_dk", "nrf52_dk", "nrf52833_dk", "genericSTM32F103RE")


def go_offline(project: Path) -> Path:
    scons, platform = project / ".offline" / "tool-scons", TOOLS / "offline_platform"
    scons.mkdir(parents=True, exist_ok=True)
    # PlatformIO numbers SCons 4.11.1 as 4.41101.0.
    major, minor, patch = map(int, version("scons").split(".")[:3])
    manifest = {"name": "tool-scons", "version": f"4.{major}{minor:02}{patch:02}.0"}
    (scons / "package.json").write_text(json.dumps(manifest))
    (scons / "scons.py").write_text("from SCons.Script import main\n\nmain()\n")
    settings = project / "offline.ini"
    settings.write_text(
        f"[platformio]\ncore_dir = {project / '.offline' / 'core'}\n\n"
        f"[tools]\nstm32 = symlink://{platform}\nnrf52 = symlink://{platform}\n"
        f"packages = platformio/tool-scons@symlink://{scons}\n",
        encoding="utf-8",
    )
    return settings


def offline_copy(project: Path) -> Path:
    """The firmware in another folder, so that the original keeps the official platforms."""
    local = shutil.ignore_patterns(".pio", ".offline", "offline*.ini", "model")
    shutil.copytree(FIRMWARE, project, ignore=local, dirs_exist_ok=True)
    go_offline(project)
    return project


def pio_run(
    project: Path, model: Path | None, arguments: Sequence[str] = (), flags: str = ""
) -> subprocess.CompletedProcess[str]:
    settings = {
        "EMDD_MODEL": str(model or ""),
        "PLATFORMIO_BUILD_FLAGS": flags,
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }
    command = [sys.executable, "-m", "platformio", "run", "-d", str(project), *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def build_all(project: Path, model: Path) -> dict[str, Path]:
    """Each board's image, built in a copy of the firmware at `project`."""
    flags = "-DEMDD_SEQUENTIAL" if is_sequential(model) else ""
    done = pio_run(offline_copy(project.resolve()), model.resolve(), flags=flags)
    if done.returncode:
        raise RuntimeError(f"PlatformIO failed:\n{done.stdout}{done.stderr}")
    return images_in(project)


def images_in(project: Path) -> dict[str, Path]:
    return {board: project / ".pio" / "build" / board / "firmware.elf" for board in BOARDS}


if __name__ == "__main__":
    print(f"Wrote {go_offline(FIRMWARE)}")

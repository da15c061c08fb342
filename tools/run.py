"""Run nox sessions on a machine that has only Python: `python tools/run.py demo`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

if __name__ == "__main__":
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    sessions = ["--sessions", *sys.argv[1:]] if sys.argv[1:] else []
    # The pip that comes with Python 3.11 is much slower to choose versions.
    install = [PYTHON, "-m", "pip", "install", "--quiet", "nox>=2025.2", "pip>=26"]
    sys.exit(
        subprocess.call(install) or subprocess.call([PYTHON, "-m", "nox", *sessions], cwd=ROOT)
    )

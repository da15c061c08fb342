"""The libraries that only some jobs need."""

from importlib.util import find_spec

from snncore.errors import InputError


def require_extra(extra: str, job: str, *libraries: str) -> None:
    """The command names the libraries, so it serves installs from a clone, a wheel or a URL."""
    if missing := [name for name in libraries if not find_spec(name)]:
        raise InputError(f"{job} needs the extra {extra}; run: pip install {' '.join(missing)}")

"""The libraries that only some jobs need."""

from importlib.util import find_spec

from snncore.errors import InputError


def require_extra(extra: str, job: str, *libraries: str) -> None:
    if missing := [name for name in libraries if not find_spec(name)]:
        raise InputError(
            f"{job} needs {', '.join(missing)}: in the project's folder, run "
            f'pip install ./packages/snncore "./packages/morphsnn[{extra}]"'
        )

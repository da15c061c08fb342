"""The error that command lines print as one line, with no traceback."""


class InputError(ValueError):
    """A mistake in the caller's file, tensor or setting. The message names it and the cure."""


def newer_format(path: object, version: int, newest_known: int) -> InputError:
    return InputError(
        f"{path}: saved by a newer release, in format version {version}, and this one reads up to "
        f"version {newest_known}; upgrade to open it"
    )

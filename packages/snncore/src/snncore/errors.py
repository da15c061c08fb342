"""The error that command lines print as one line, with no traceback."""


class InputError(ValueError):
    """A mistake in the caller's file, tensor or setting. The message names it and the cure."""

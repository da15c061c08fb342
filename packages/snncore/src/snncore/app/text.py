"""Users' names for things, on a terminal."""


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot break a line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def error_text(error: Exception | str) -> str:
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}; check the path, its permissions and the free space"
    return str(error)

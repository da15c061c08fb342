"""JSON files that carry the version of their format."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from snncore.errors import InputError, newer_format
from snncore.files import written_whole

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class JsonFormat:
    version: int

    def write(self, path: Path, fields: Mapping[str, Any]) -> None:
        with written_whole(path) as scratch:
            scratch.write_text(json.dumps({"version": self.version, **fields}, indent=1), "ascii")

    def read(self, path: Path, parse: Callable[[dict[str, Any]], Parsed]) -> Parsed:
        """What `parse` makes of the fields. One that it misses means that the file is damaged."""
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["version"]) <= self.version:
                return parse(fields)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: is damaged; restore it, or make it again") from error
        raise newer_format(path, version, self.version)

"""One flag for each field of `Settings`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from morphsnn.settings import IMAGE_DEFAULTS, Settings, read_settings

Command = TypeVar("Command", bound=Callable[..., Any])


def with_setting_flags(command: Command) -> Command:
    """Give Typer a flag for each setting in place of `**flags`. One that is not given is None."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for name, field in Settings.model_fields.items():
        default = "from the data" if field.default is None else str(field.default).lower()
        default = "none" if name in ("recipe", "preset") else default
        if name in IMAGE_DEFAULTS:
            default += f"; for images {IMAGE_DEFAULTS[name]:g}"
        option = typer.Option(help=f"{field.description}  [default: {default}]", show_default=False)
        optional: Any = field.annotation
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[optional | None, option],
            )
        )
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def settings_from(config: Path | None, flags: dict[str, Any]) -> Settings:
    """The file's settings, under the flags that were given."""
    given = {name: value for name, value in flags.items() if value is not None}
    return read_settings(config, given)

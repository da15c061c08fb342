"""One flag for each field of `Settings`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

import morphsnn
from morphsnn.setting_fields import IMAGE_DEFAULTS, SettingFields

Command = TypeVar("Command", bound=Callable[..., Any])


def with_setting_flags(command: Command) -> Command:
    """Give Typer a flag for each setting in place of `**flags`. One that is not given is None."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for name, kind in SettingFields.__annotations__.items():
        field = getattr(SettingFields, name)
        default = "from the data" if field.default is None else str(field.default).lower()
        default = "none" if name in ("recipe", "preset") else default
        if name in IMAGE_DEFAULTS:
            default += f"; for images {IMAGE_DEFAULTS[name]:g}"
        words = f"{field.metadata['description']}  [default: {default}]"
        option = typer.Option(help=words, show_default=False)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, option],
            )
        )
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def settings_from(config: Path | None, flags: dict[str, Any]) -> "morphsnn.Settings":
    """The file's settings, under the flags that were given."""
    given = {name: value for name, value in flags.items() if value is not None}
    return morphsnn.read_settings(config, given)

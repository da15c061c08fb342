"""The settings of training, checked, from Python, a TOML file or the command line."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from morphsnn.recipes import RECIPES
from morphsnn.setting_fields import IMAGE_DEFAULTS, SettingFields
from morphsnn.text import read_text
from snncore.errors import InputError


class Settings(BaseModel, SettingFields):
    """How to train. None means that the value is chosen from the data, or is the preset's."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _over_recipe(cls, given: dict[str, Any]) -> dict[str, Any]:
        return RECIPES.get(str(given.get("recipe")), {}) | given

    def departs_in(self, name: str) -> bool:
        """Whether this setting was given a value other than its recipe's, or else its default."""
        usual = RECIPES.get(self.recipe or "", {}).get(name, Settings.model_fields[name].default)
        return bool(getattr(self, name) != usual)

    def for_images(self) -> Self:
        """With the defaults that suit images, in place of those for events."""
        suited = dict(IMAGE_DEFAULTS)
        if self.ablation in ("full", "asymmetric"):
            del suited["fix_norms_at"]
        if (self.preset or "").endswith("-ann"):  # Without state, every step would be the same.
            suited["bins"] = 1
        left_open = {name: suited[name] for name in suited.keys() - self.model_fields_set}
        return self.model_copy(update=left_open)


def read_settings(file: Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, overridden in turn by a recipe, a TOML file and command-line flags."""
    values = {}
    if file:
        try:
            table = tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"{file}: not valid TOML: {error}; write one setting a line, as in epochs = 20"
            ) from error
        values = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(values) < len(table):
            raise InputError(f"{file}: gives one setting twice, in two spellings; keep one")
        _checked(values, lambda key: f"{file}: {key}")
    return _checked({**values, **(flags or {})}, lambda key: f"--{key.replace('_', '-')}")


def _checked(values: dict[str, Any], source_of: Callable[[str], str]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        key, value = str(problem["loc"][0]), problem["input"]
        if problem["type"] != "extra_forbidden":
            complaint = f"is {value!r}; {problem['msg'].replace('Input', 'it', 1)}"
        elif isinstance(value, dict):
            complaint = f"is a table; remove the line [{key}], as settings stand at the top level"
        elif close := difflib.get_close_matches(key, Settings.model_fields, n=1):
            complaint = f"is not a setting; did you mean {close[0]}?"
        else:
            complaint = f"is not a setting; use one of {', '.join(Settings.model_fields)}"
        raise InputError(f"{source_of(key)} {complaint}") from None

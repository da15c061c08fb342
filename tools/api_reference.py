"""Write docs/api from the packages' source, in the groups of api_reference.toml."""

import tomllib
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).resolve().parents[1]
OUTLINE = Path(__file__).with_suffix(".toml")
NOTICE = "<!-- Written by `python tools/api_reference.py`. Edit its outline, or the docstrings. -->"
OPENING = """\
Import each name from `{module}`, or from the submodule that it starts with. Each links to its
source, which has the types and the whole docstring.
[The README](../../packages/{name}/README.md) is the place to begin."""


class Reference:
    """The source is parsed and not imported, so the signatures read as they were written."""

    def __init__(self) -> None:
        self.outline = tomllib.loads(OUTLINE.read_text(encoding="utf-8"))
        loader = griffe.GriffeLoader(
            search_paths=sorted(ROOT.glob("packages/*/src")), allow_inspection=False
        )
        for package in self.outline.values():
            loader.load(package["module"])
        self.source = loader.modules_collection

    def pages(self) -> dict[Path, str]:
        return {ROOT / "docs" / "api" / f"{name}.md": self._page(name) for name in self.outline}

    def listed(self) -> set[str]:
        """The dotted path by which a user reaches each name on the pages."""
        return {
            f"{package['module']}.{name}"
            for package in self.outline.values()
            for group in package["groups"]
            for name in group["names"]
        }

    def find(self, path: str) -> griffe.Object:
        found = self.source[path]
        return found.final_target if found.is_alias else found

    def _page(self, name: str) -> str:
        package = self.outline[name]
        lines = [NOTICE, f"# API of {name}", "", OPENING.format(name=name, **package)]
        for group in package["groups"]:
            lines += ["", f"## {group['title']}", "", group["about"], ""]
            lines += ["| Name | What it is, or does |", "|---|---|"]
            lines += [self._row(package, each) for each in group["names"]]
        return "\n".join([*lines, ""])

    def _row(self, package: dict[str, Any], name: str) -> str:
        found = self.find(f"{package['module']}.{name}")
        if not (line := package.get("lines", {}).get(name) or _summary(found)):
            raise SystemExit(f"{found.path} has no docstring; write one, or a line in {OUTLINE}")
        link = f"[`{name}`](../../{found.filepath.relative_to(ROOT).as_posix()})"
        cells = (link + self._signature(found), line)
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    def _signature(self, found: griffe.Object) -> str:
        if found.is_function:
            returns = "" if str(found.returns) == "None" else f" → `{found.returns}`"
            return f"`({self._parameters(found)})`{returns}"
        if found.is_attribute:
            return f": `{found.annotation}`" if "property" in found.labels else ""
        if "NamedTuple" in map(str, found.bases):
            fields = [name for name, each in found.members.items() if each.is_attribute]
            return f"`({', '.join(fields)})`"
        fit = found.members.get("fit")
        is_made_by_fit = fit is not None and "classmethod" in fit.labels
        return "" if is_made_by_fit or not found.parameters else f"`({self._parameters(found)})`"

    def _parameters(self, found: griffe.Function | griffe.Class) -> str:
        kinds, shown = griffe.ParameterKind, []
        for each in found.parameters:
            if each.name in ("self", "cls") or each.name.startswith("_"):
                continue
            if each.kind is kinds.keyword_only and not any(s.startswith("*") for s in shown):
                shown.append("*")
            stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(each.kind, "")
            default = "" if stars or each.default is None else f"={self._value(each.default)}"
            shown.append(stars + each.name + default)
        return ", ".join(shown)

    def _value(self, default: str | griffe.Expr) -> str:
        """A constant gives way to its value, unless it is on the pages. A factory is not shown."""
        if isinstance(default, griffe.ExprCall):
            return "..."
        if isinstance(default, griffe.ExprName | griffe.ExprAttribute) and not any(
            name.endswith(f".{default}") for name in self.listed()
        ):
            default = self.find(default.canonical_path).value
        return str(default).replace("'", '"')


def _summary(found: griffe.Object) -> str:
    return " ".join(found.docstring.value.partition("\n\n")[0].split()) if found.docstring else ""


if __name__ == "__main__":
    for path, text in Reference().pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")

"""The project that a document belongs to: its settings, and the files that the document brings in.

Readers reach every other file through `Project.has`, `read` and `roots`. Those note what they find,
and a cached report stands only while all of it is unchanged.
"""

import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path

from derive.source import SourceError, read_text

FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".qmd", ".rmd"), "markdown"),
    **dict.fromkeys((".tex", ".ltx", ".latex"), "latex"),
    ".ipynb": "notebook",
}
SETTINGS = {"macros": str, "macro-files": list, "annotations": list, "exclude": list}


@dataclass(frozen=True)
class Project:
    root: Path
    macros: str = ""  # TeX definitions that hold in every document
    macro_files: tuple[Path, ...] = ()
    annotations: tuple[str, ...] = ()  # made at the top of every document
    exclude: tuple[str, ...] = ()  # patterns of files that checking a folder passes over
    drafts: dict[Path, str] = field(default_factory=dict)  # unsaved text, by resolved path
    consulted: dict[Path, str] = field(default_factory=dict, repr=False, compare=False)

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def has(self, path: Path) -> bool:
        self._note(path)
        return os.path.isfile(path)

    def read(self, path: Path) -> str:
        self._note(path)
        return self._text(path)

    def roots(self, folder: Path) -> Iterator[tuple[Path, str]]:
        """The whole LaTeX documents in a folder, with their texts."""
        self._note(folder)
        return self._roots(folder)

    def state(self, path: Path) -> str:
        """A digest of all that a reader can learn from a path."""
        found: list[object] = [os.path.isfile(path)]
        try:
            found.append(os.path.realpath(path))
            if self.holds(path) and os.path.isdir(path):
                found += self._roots(path)
            elif self.holds(path) and os.path.isfile(path):
                found.append(self._text(path))
        except (SourceError, ValueError) as error:
            found.append(str(error))
        return sha256(ascii(found).encode()).hexdigest()

    def _note(self, path: Path) -> None:
        if path not in self.consulted:
            self.consulted[path] = self.state(path)

    def _text(self, path: Path) -> str:
        draft = self.drafts.get(Path(os.path.realpath(path)))
        return read_text(path) if draft is None else draft

    def _roots(self, folder: Path) -> Iterator[tuple[Path, str]]:
        for path in filter(os.path.isfile, filter(self.holds, sorted(folder.glob("*.tex")))):
            try:
                text = self._text(path)
            except SourceError:
                continue
            if r"\documentclass" in text:
                yield path, text


def project_of(folder: Path) -> Project:
    """The nearest folder with `.git` or `pyproject.toml`, else the working one if it is above, else this."""
    folder = folder.resolve()
    for ancestor in (folder, *folder.parents):
        if (ancestor / "pyproject.toml").is_file():
            return _configured(ancestor)
        if (ancestor / ".git").exists():
            return Project(ancestor)
    here = Path.cwd().resolve()
    return Project(here if folder.is_relative_to(here) else folder)


def _configured(root: Path) -> Project:
    try:
        tools = tomllib.loads(read_text(root / "pyproject.toml")).get("tool")
    except (SourceError, tomllib.TOMLDecodeError) as error:
        raise SourceError(f"its pyproject.toml cannot be used: {error}") from error
    table = tools.get("derive", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise SourceError(
            "`tool.derive` in pyproject.toml must be a table: write `[tool.derive]` above its settings"
        )
    for key, value in table.items():
        if key not in SETTINGS:
            nearest = get_close_matches(key, SETTINGS, 1, 0)[0]
            raise SourceError(f"[tool.derive] has no setting `{key}`; did you mean `{nearest}`?")
        if not isinstance(value, SETTINGS[key]) or not all(isinstance(item, str) for item in value):
            kind = "a string" if SETTINGS[key] is str else "a list of strings"
            raise SourceError(f"`{key}` in [tool.derive] must be {kind}")
    return Project(
        root,
        table.get("macros", ""),
        tuple(root / name for name in table.get("macro-files", ())),
        tuple(table.get("annotations", ())),
        tuple(table.get("exclude", ())),
    )

"""The project that a document belongs to, and its settings."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from derive.source import SourceError, read_text

SETTINGS = {"macros": str, "macro-files": list, "annotations": list, "exclude": list}


@dataclass(frozen=True)
class Project:
    root: Path
    macros: str = ""  # TeX definitions that hold in every document
    macro_files: tuple[Path, ...] = ()
    annotations: tuple[str, ...] = ()  # made at the top of every document
    exclude: tuple[str, ...] = ()  # patterns of files that checking a folder passes over

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)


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
        table = tomllib.loads(read_text(root / "pyproject.toml")).get("tool", {}).get("derive", {})
    except (SourceError, tomllib.TOMLDecodeError) as error:
        raise SourceError(f"its pyproject.toml cannot be used: {error}") from error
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

"""A change to a file as a unified diff, which `git apply` and `patch -p1` take."""

import os
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from derive.reports.terminal import Line
from derive.reports.wording import defused, harmless

STYLES = {"-": "red", "+": "green", "@": "cyan"}


def diff_lines(name: str, before: str, after: str) -> Iterator[Line]:
    label = harmless(Path(os.path.relpath(name)).as_posix())
    label += "\t" * (" " in label)  # `patch` would end the name at the space
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    for line in unified_diff(old, new, f"a/{label}", f"b/{label}"):
        text = re.sub(r"\r?\n\Z", "", line)
        yield [(defused(text) + "\r" * line.endswith("\r\n"), STYLES.get(line[0], ""))]
        if not line.endswith("\n"):
            yield [("\\ No newline at end of file", "dim")]

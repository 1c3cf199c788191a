"""Search a page in time that grows only with its length, however many delimiters are left open."""

import re

OTHER_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def with_plain_spaces(text: str) -> str:
    """No-break and typographic spaces as ordinary ones. Every offset stays where it was."""
    return OTHER_SPACES.sub(" ", text)


class Search:
    """Remembers each pattern's next match. The offsets that it is asked from must never fall."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.found: dict[str, re.Match[str] | None] = {}

    def match(self, pattern: str, at: int) -> re.Match[str] | None:
        known = self.found.get(pattern)
        if pattern not in self.found or (known and known.start() < at):
            known = self.found[pattern] = re.compile(pattern).search(self.text, at)
        return known

    def start(self, pattern: str, at: int) -> int:
        """Where the next match starts, or else where the text ends."""
        found = self.match(pattern, at)
        return found.start() if found else len(self.text)

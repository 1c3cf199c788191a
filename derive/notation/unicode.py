"""Typographic characters in math, as the TeX that means the same."""

import re
import unicodedata

SCRIPTS = {"<super>": "^", "<sub>": "_"}
FONTS = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "BOLD": r"\mathbf"}


def plain(character: str) -> str:
    return unicodedata.normalize("NFKC", character)


def script_mark(text: str) -> str:
    """`^` for a raised character such as ², `_` for a lowered one, and nothing for any other."""
    return SCRIPTS.get(unicodedata.decomposition(text[0]).partition(" ")[0], "")


def as_tex(character: str) -> str:
    """The character itself if it has no plainer spelling."""
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if character.isdigit() and kind not in ("<font>", "<wide>"):  # ① labels a row, and is no number
        return rf"\text{{({unicodedata.digit(character)})}}"
    font = re.search("|".join(FONTS), unicodedata.name(character, "")) if kind == "<font>" else None
    if font:
        return f"{FONTS[font[0]]}{{{plain(character)}}}"
    return character if kind == "<fraction>" else plain(character)  # 2½ is no product

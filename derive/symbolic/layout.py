"""Fit LaTeX on the page: estimate how wide it prints, and break a long row where a typesetter would."""

import re
from collections.abc import Iterator

TOKEN = re.compile(r"\\(?:left|right|begin|end)\b|\\[a-zA-Z]+|\\.|.", re.DOTALL)

# The printer marks the gap between two wide factors with this. It prints as a space.
TIMES = " \N{INVISIBLE TIMES}"

# Widths in ems, for Computer Modern in display style.
LETTER = 0.56
SCRIPT_SCALE = 0.72
WIDTHS = {
    **dict.fromkeys(("+", "-", r"\times", r"\cdot", r"\otimes"), 1.22),
    **dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\to", r"\approx"), 1.35),
    **dict.fromkeys((r"\sum", r"\prod", r"\log", r"\exp", r"\det", r"\lim", r"\int"), 1.7),
    **dict.fromkeys(("(", ")", "[", "]", ",", "|"), 0.4),
    **dict.fromkeys((r"\left", r"\right"), 0.4),
    **dict.fromkeys((r"\quad", r"\sqrt", r"\nabla"), 1.0),
    **dict.fromkeys((*TIMES, r"\mathbf", r"\mathrm", r"\mathbb", r"\boldsymbol", r"\hat", r"\text"), 0.0),
    r"\operatorname": 0.2,
    r"\,": 0.17,
}

# Where a row may break, and how the next line then starts.
BREAKS = {" + ": "+ ", " - ": "- ", TIMES: r"\times "}
OPENERS = ("(", "[", "{", r"\{", r"\begin")
CLOSERS = (")", "]", "}", r"\}", r"\end")


def width(latex: str) -> float:
    return group_width(iter(TOKEN.findall(latex)))


def group_width(tokens: Iterator[str]) -> float:
    total = script = 0.0
    for token in tokens:
        if token == "}":
            break
        if token in "_^":  # a subscript and a superscript share their space
            size = SCRIPT_SCALE * token_width(next(tokens, " "), tokens)
            total, script = total + max(size - script, 0), size
        else:
            total += token_width(token, tokens)
            script = 1.4 if token in (r"\sum", r"\prod") else 0.0  # limits go above and below
    return total


def token_width(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return group_width(tokens)
    if token in (r"\frac", r"\binom"):
        return 0.3 + max(token_width(next(tokens, " "), tokens) for _ in range(2))
    return WIDTHS.get(token, LETTER)


def break_points(latex: str) -> Iterator[tuple[int, str, int]]:
    """Each place where the row may break: its position, its separator, and how deep in brackets it is."""
    stack: list[str] = []
    previous = ""
    for match in TOKEN.finditer(latex):
        token = match.group()
        if previous == r"\left" or token in OPENERS:
            stack.append(token)
        elif stack and (previous == r"\right" or token in CLOSERS):
            stack.pop()
        elif token == " " and all(opener in "([" for opener in stack):
            yield from ((match.start(), s, len(stack)) for s in BREAKS if latex.startswith(s, match.start()))
        previous = token


def break_row(latex: str, limit: float) -> list[str]:
    """The row as lines of at most `limit` ems, as far as its break points allow."""
    lines, start, lead = [], 0, ""
    points = list(break_points(latex))
    while width(lead + latex[start:]) > limit:
        ahead = [(at, s, depth, width(lead + latex[start:at])) for at, s, depth in points if at > start]
        if not ahead:
            break
        fitting = [point for point in ahead if point[3] <= limit] or ahead[:1]
        # Prefer a sum's terms to a product's factors, and outer brackets to inner ones, but fill the line.
        at, separator, _, _ = min(fitting, key=lambda p: (p[3] < limit / 4, p[2], p[1] == TIMES, -p[0]))
        lines.append(lead + latex[start:at])
        start, lead = at + len(separator), BREAKS[separator]
    return [fixed_brackets(line.replace(TIMES, " ")) for line in (*lines, lead + latex[start:])]


def fixed_brackets(line: str) -> str:
    r"""A `\left` must meet its `\right` on the same line, so those that do not get a fixed size."""
    tokens = TOKEN.findall(line)
    unclosed: list[int] = []
    for i, token in enumerate(tokens):
        if token == r"\left":
            unclosed.append(i)
        elif token == r"\right" and unclosed:
            unclosed.pop()
        elif token == r"\right":
            tokens[i] = r"\biggr"
    return "".join(r"\biggl" if i in unclosed else token for i, token in enumerate(tokens))

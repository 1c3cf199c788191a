"""Which brackets belong together, and what stands outside them all."""

from collections.abc import Collection

from derive.notation import vocabulary as words
from derive.notation.tokens import Token

OPEN_BAR, CLOSE_BAR = r"\left|", r"\right|"
AT_BAR = r"\big|"  # of `\left. f \right|_{x = 0}`, which has no partner
BARS = ("|", OPEN_BAR, CLOSE_BAR)
FLEXIBLE = words.OPENERS - {"{"}
ROW = "\\\\"


def partners(tokens: list[Token]) -> dict[int, int]:
    """For each opening bracket that is closed, where. Any round or square bracket closes any other."""
    pairs: dict[int, int] = {}
    stack: list[int] = []
    for at, token in enumerate(tokens):
        text = token.text
        if text.isalnum():
            continue
        if text in words.OPENERS or text.startswith(r"\begin"):
            stack.append(at)
        elif text == "}" or text.startswith(r"\end"):
            opener = "{" if text == "}" else r"\begin"
            while stack and not tokens[stack[-1]].text.startswith(opener):
                stack.pop()
            if stack:
                pairs[stack.pop()] = at
        elif text in words.CLOSERS and stack and tokens[stack[-1]].text in FLEXIBLE:
            pairs[stack.pop()] = at
        elif text in words.STEP_SIGNS and at and tokens[at - 1].text in ("&", ROW):
            # A new row of the chain: a bracket left open in the last one must not swallow it.
            while stack and tokens[stack[-1]].text in ("(", "["):
                stack.pop()
    return pairs


def outermost(tokens: list[Token], wanted: Collection[str]) -> list[int]:
    """Where these tokens stand outside all brackets."""
    if not any(token.text in wanted for token in tokens):
        return []
    pairs, found, at = partners(tokens), [], 0
    while at < len(tokens):
        if tokens[at].text in wanted:
            found.append(at)
        at = pairs.get(at, at) + 1
    return found


def split(tokens: list[Token], separators: Collection[str]) -> list[list[Token]]:
    cuts = outermost(tokens, separators)
    return [tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def split_given(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """The two parts of `x | y`. A bar that has a partner is an absolute value instead."""
    cuts = outermost(tokens, [r"\mid"])
    for kind in (BARS, [r"\|"]):
        bars = outermost(tokens, kind)
        if not cuts and len(bars) % 2:
            cuts = bars[2:] if bars[0] == 0 else bars
    return (tokens[: cuts[0]], tokens[cuts[0] + 1 :]) if cuts else (tokens, [])


def unbraced(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 1 and tokens[0].text == "{" and partners(tokens).get(0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def texts(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]

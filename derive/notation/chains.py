"""Cut a formula into chains such as `a = b <= c`, before any side is parsed.

Cutting first means that a side which cannot be read costs only the steps beside it.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from derive.notation import vocabulary as words
from derive.notation.brackets import ROW, partners
from derive.notation.tokens import Token, spell

IMPLICATIONS = (r"\implies", r"\iff")
LINKS = frozenset({*IMPLICATIONS, r"\impliedby", r"\forall", r"\exists", ":", ";", r"\wedge", r"\because"})
BLOCKS = (r"\begin{array}", r"\begin{cases}", r"\begin{matrix}", "{")
UNITS = "bits?|nats?|bytes|parameters|params|weights|samples|examples|steps|epochs|seconds|FLOPs|dB"
GAP = r"\quad"
JOINING = words.OPERATORS | words.RELATIONS


@dataclass
class Chain:
    """Sides with a sign between each pair. The first side is empty if the chain continues another."""

    link: str = ""  # the word or sign that leads to it: "if", "where", "\implies", ","
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    cut_short: bool = False  # something followed the last side that may have belonged to it


def split_chains(tokens: list[Token]) -> list[Chain]:
    chains: list[Chain] = []
    for link, items in _statements(_items(_unwrapped(tokens))):
        if link == GAP and _is_bracketed_range(items):
            link, items = "for", _items(items[0][1:-1])
        chain = Chain(link)
        for item in items:
            if len(item) == 1 and item[0].text in words.RELATIONS:
                if chain.signs and [token.text for token in chain.sides[-1]] in ([], [r"\dots"]):
                    chain.signs.pop()  # `= ... =`, or a row that ends with the sign that the next repeats
                    chain.sides.pop()
                chain.signs.append(item[0])
                chain.sides.append([])
            else:
                chain.sides[-1] += _without_layout(item)
        _drop_unit(chain)
        _attach(chains, _conditional_law(chain), items[0][0])
    return chains


def _is_bracketed_range(items: list[list[Token]]) -> bool:
    """The `(x > 0)` at the end of a formula."""
    texts = [token.text for token in items[0]]
    is_short = len(items) == 1 and texts[0] == "(" and len(texts) < 10
    return is_short and not words.ORDERINGS.isdisjoint(texts) and "text" not in "".join(texts)


def _drop_unit(chain: Chain) -> None:
    """`= 3 bits` is 3. With a unit on another side too, it would be a conversion, which stays unjudged."""
    *earlier, last = chain.sides
    has_unit = re.fullmatch(rf".*[\d}}]\\mathrm\{{({UNITS})\}}", spell(last[-2:]))
    if has_unit and not any(re.search(UNITS, spell(side)) for side in earlier):
        last.pop()


def _conditional_law(chain: Chain) -> Chain:
    """`x | y = 0 ~ N(...)` is one statement, about p(x | y = 0)."""
    signs = [sign.text for sign in chain.signs]
    if r"\sim" in signs and sum(token.text in ("|", r"\mid") for token in chain.sides[0]) == 1:
        at = signs.index(r"\sim")
        inner = list(chain.sides[0])
        for sign, side in zip(chain.signs[:at], chain.sides[1:], strict=False):
            inner += [sign, *side]
        first, last = inner[0], inner[-1]
        chain.sides[: at + 1] = [[first.saying("p"), first.saying("("), *inner, last.saying(")")]]
        del chain.signs[:at]
    return chain


def _without_layout(item: list[Token]) -> list[Token]:
    """A bracket may run over several rows. Rows and columns count only within a matrix or cases."""
    kept, depth = [], 0
    for token in item:
        depth += token.text.startswith(r"\begin") - token.text.startswith(r"\end")
        if token.text != GAP and (depth or token.text not in ("&", ROW)):
            kept.append(token)
    return kept


def _attach(chains: list[Chain], chain: Chain, first: Token) -> None:
    """Add a chain, unless it is only more of a list: `x, y > 0` and `i = 1, ..., n`."""
    last = chains[-1] if chains else None
    if last and chain.link == "," and (not last.signs or not chain.signs) and last.sides[-1]:
        last.sides[-1] += [first.saying(","), *chain.sides[0]]
        last.signs += chain.signs
        last.sides += chain.sides[1:]
    elif last and last.signs and not chain.signs:
        is_number = re.fullmatch(r"\(\s*[\d.]+[a-z]?\s*\)", spell(chain.sides[0]))
        last.cut_short |= chain.link in (GAP, ROW) and not is_number
        if chain.link == ROW:
            chains.append(chain)
    elif not re.fullmatch(r"\([\d.]+\)", spell(chain.sides[0])) or chain.signs:
        chains.append(chain)


def _unwrapped(tokens: list[Token]) -> list[Token]:
    """Without the braces or the array that hold several rows of statements together."""
    pairs, dropped = partners(tokens), set()
    at = 0
    while at < len(tokens):
        text, end = tokens[at].text, pairs.get(at, at)
        before = tokens[at - 1].text if at and at - 1 not in dropped else ROW
        is_system = before == r"\{" and not _continues(tokens[max(at - 3, 0) : at - 1])
        starts_statement = is_system or before in (ROW, ":", r"\implies")
        if text in BLOCKS and end > at and starts_statement and _holds_sign(tokens, at, pairs):
            dropped |= {at, end} | ({at - 1} if before == r"\{" else set())
            end = at
        at = end + 1
    return [token for at, token in enumerate(tokens) if at not in dropped]


def _continues(tokens: list[Token]) -> bool:
    """Whether a value must follow, as the cases do in `f(x) = \\{ ...`."""
    texts = [token.text for token in tokens if token.text != "&"]
    return not JOINING.isdisjoint(texts[-1:])


def _holds_sign(tokens: list[Token], opener: int, pairs: dict[int, int]) -> bool:
    at = opener + 1
    while at < pairs[opener]:
        if tokens[at].text in words.STEP_SIGNS:
            return True
        at = pairs.get(at, at) + 1
    return False


def _items(tokens: list[Token]) -> list[list[Token]]:
    """The top level of a formula: single tokens, and whole brackets."""
    pairs, items, at = partners(tokens), [], 0
    while at < len(tokens):
        end = pairs.get(at, at)
        items.append(tokens[at : end + 1])
        at = end + 1
    return items


def _statements(items: list[list[Token]]) -> list[tuple[str, list[list[Token]]]]:
    statements: list[tuple[str, list[list[Token]]]] = []
    texts = [item[0].text for item in items]
    link = ""
    current: list[list[Token]] = []
    main = current  # the statement that the rows are aligned on, as against a remark at the end of a row
    aligned = False  # whether this row has shown which that is
    for at, item in enumerate(items):
        text, following = texts[at], "".join(texts[at + 1 : at + 2])
        is_stray = text in (".", ",") and current and following in ("=", "+")
        if text == ROW:
            aligned = False
            starts = next((t for t in texts[at + 1 : at + 5] if t not in ("&", GAP)), "")
            current = main if starts in words.STEP_SIGNS and main else current
        if text in ("&", ROW, GAP):
            if not current or not _breaks(texts, at, current):
                continue
            text = ROW if text == ROW else GAP
        elif is_stray or (text == "," and _inside_number(items, at)):
            continue
        elif text == "." and not following.isdigit():
            text = ";"
        elif text.startswith(r"\text{"):
            text = text[6:-1]
        elif text not in LINKS and text != ",":
            if not current:
                statements.append((link, current))
            current.append(item)
            is_first = text in words.STEP_SIGNS and (not aligned or link in IMPLICATIONS)
            is_marked = "&" in texts[max(at - 1, 0) : at + 2] or link in (ROW, r"\implies")
            if is_first and (is_marked or not main or main is current):
                main, aligned = current, True
            continue
        if current or text not in (",", ";"):
            link = text
        current = []
    return statements


def _breaks(texts: list[str], at: int, current: list[list[Token]]) -> bool:
    """Whether a row end, a wide space or an alignment mark stands between two statements."""
    ahead = [text for text in texts[at + 1 : at + 400] if text not in ("&", GAP)]
    following = next((text for text in ahead if text != ROW), "")
    if following in JOINING or current[-1][0].text in JOINING:
        return texts[at] == ROW and following == "-" and _row_has_own_sign(texts, at)
    if texts[at] == "&":
        return texts[at + 1 : at + 2] == ["&"]
    if texts[at] == ROW and not _row_has_own_sign(texts, at):
        # A row with no sign continues a product, unless the row after it starts a chain from it.
        return ROW in ahead and "&" not in texts[at + 1 : at + 2] and not following.startswith(r"\dots")
    return True


def _row_has_own_sign(texts: list[str], row_end: int) -> bool:
    for at in range(row_end + 1, len(texts)):
        text = texts[at]
        if text == ROW:
            return False
        if text in words.RELATIONS:
            return any(texts[earlier] in words.RELATIONS for earlier in range(row_end))
    return False


def _inside_number(items: list[list[Token]], comma: int) -> bool:
    """The comma of 10,000."""
    near = [item[0] for item in items[max(comma - 1, 0) : comma + 5]]
    touching = all(a.end == b.start for a, b in pairwise(near[:5]))
    return touching and bool(re.match(r"\d,\d{3}(?!\d)", spell(near)))

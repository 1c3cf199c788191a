"""What a whole page reveals about its letters, gathered before any formula is parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from derive.notation import vocabulary as words
from derive.notation.brackets import partners
from derive.notation.tidy import is_name
from derive.notation.tokens import Token
from derive.terms.tree import Term, is_capital

BIG_OPERATORS = (r"\sum", r"\prod")
CONSTANTS = ("e", r"\pi", "I", r"\mathbf{I}")
ENTRY = re.compile(r"_\{([a-z],?[a-z])\}(?!\^)")  # the a and b of [UV]_{ab}
TRANSPOSE_MARKS = ("T", r"\top", r"\mathrm{T}")


@dataclass
class Lexicon:
    functions: set[str] = field(default_factory=set)  # letters that are applied to arguments
    families: set[str] = field(default_factory=set)  # letters that are so with a script, as in M_x(t)
    primed: set[str] = field(default_factory=set)  # indices that are written with a prime, as in x_{k'}
    transposes_by_prime: bool = False  # the page has X'X, and so y'y is an inner product
    # For each letter, the brackets that open its superscripts.
    brackets: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    arguments: dict[str, list[Token]] = field(default_factory=dict)  # what each is first applied to
    values: set[str] = field(default_factory=set)  # letters declared to be no function or constant
    indices: set[str] = field(default_factory=lambda: set(words.INDEX_LETTERS))
    counters: set[str] = field(default_factory=set)  # the indices that some sum runs over
    sizes: set[str] = field(default_factory=set)  # letters that some sum runs up to
    variables: set[str] = field(default_factory=set)  # which of e, pi and I are not the constant
    gradient: Term | None = None  # what the last gradient was taken with respect to


def survey(formulas: Iterable[list[Token]]) -> Lexicon:
    lexicon = Lexicon()
    for tokens in formulas:
        texts = ["", *(token.text for token in tokens), *[""] * 6]
        pairs = partners(tokens)
        for at, text in enumerate(texts[:-6]):
            ahead = texts[at + 1 : at + 7]
            if text in BIG_OPERATORS:
                _note_limits(lexicon, texts, at, pairs)
            elif text == r"\dots":
                _note_last_index(lexicon, texts[at + 1 : at + 12])
            elif text in (")", "]") and (entry := ENTRY.match("".join(ahead))):
                lexicon.indices.update(entry[1].replace(",", ""))
            elif is_name(text):
                if ahead[:2] == ["^", "{"] and ahead[4:6] in ([")", "}"], ["]", "}"]):
                    lexicon.brackets[text].add(ahead[2])
                if _is_applied(ahead):
                    lexicon.functions.add(text)
                    if ahead[0] == "(" and at in pairs:
                        lexicon.arguments.setdefault(text, tokens[at + 1 : pairs[at]])
                elif ahead[0] in ("_", "^") and _is_applied_with_scripts(texts, at, pairs):
                    lexicon.families.add(text)
                elif ahead[:2] == ["'", "}"] and texts[at - 2 : at] == ["_", "{"]:
                    lexicon.primed.add(text + "'")
                lexicon.transposes_by_prime |= ahead[:2] == ["'", text] and is_capital(text)
                if text in CONSTANTS and _is_variable(texts[at - 2 : at], text, ahead):
                    lexicon.variables.add(text)
    lexicon.indices |= lexicon.counters | lexicon.sizes
    return lexicon


def _note_limits(lexicon: Lexicon, texts: list[str], at: int, pairs: dict[int, int]) -> None:
    at += 1
    for _ in range(2):
        if texts[at] not in ("_", "^"):
            return
        end = pairs.get(at, at) + 1  # `texts` starts one place before the tokens
        script = texts[at + 2 : end] if end > at + 1 else [texts[end]]
        if texts[at] == "^" and script and is_name(script[0]):
            lexicon.sizes.add(script[0])
        elif script[1:2] == ["="]:
            lexicon.counters.add(script[0])
        at = end + 1


def _note_last_index(lexicon: Lexicon, following: list[str]) -> None:
    """The D of `x_1, ..., x_D`."""
    at = following.index("_") if "_" in following[:6] else len(following)
    script = following[at + 2 : at + 5] if following[at + 1 : at + 2] == ["{"] else following[at + 1 : at + 2]
    script = script[: script.index("}")] if "}" in script else script
    if last := [text for text in script if len(text) == 1 and text.isalpha()][-1:]:
        lexicon.indices.add(last[0])


def _is_applied(ahead: list[str]) -> bool:
    """f(x), f(x, y) and f'(...): nobody writes a product so."""
    single = ahead[0] == "(" and is_name(ahead[1]) and ahead[2] in (")", ",", ";", r"\mid", "|")
    single &= ahead[2] != "|" or not ahead[1].startswith(r"\mathrm")  # n (log |V| ...)
    return single or ahead[:2] == ["'", "("]


def _is_applied_with_scripts(texts: list[str], at: int, pairs: dict[int, int]) -> bool:
    at += 1
    while texts[at] in ("_", "^"):
        if texts[at] == "^" and texts[at + 1 : at + 3] not in (["{", "("], ["{", "["]):
            return False
        at = pairs.get(at, at) + 2  # `texts` starts one place before the tokens
    return texts[at] == "(" and _is_applied(texts[at : at + 3])


def _is_variable(behind: list[str], text: str, ahead: list[str]) -> bool:
    starts = behind[-1:] in ([], [""], ["\\\\"])
    transposed = ahead[0] == "^" and (ahead[1] in TRANSPOSE_MARKS or ahead[2] in TRANSPOSE_MARKS)
    return (
        (starts and ahead[0] in ("=", ":=", r"\in", r"\sim"))
        or behind[-1:] == [r"\partial"]
        or (text == "e" and transposed and ahead[3] != "T")
        or (text == r"\pi" and behind == ["1", "-"])
    )

"""A name, and whether it is a function that applies to what follows it."""

import re
from typing import TYPE_CHECKING

from derive.notation import names
from derive.notation import vocabulary as words
from derive.notation.brackets import outermost, split_given, texts
from derive.notation.derivatives import chained
from derive.notation.names import Name, raised, read_name, word
from derive.notation.tidy import is_name
from derive.notation.tokens import Token
from derive.terms import tree
from derive.terms.tree import (
    GIVEN,
    ONE,
    SUPERSCRIPT,
    Term,
    fn,
    num,
    rel,
    sym,
    transpose,
)

if TYPE_CHECKING:
    from derive.notation.parser import Parser

INVERSES = {"erf": "erfinv", "tan": "arctan", "sin": "arcsin", "cos": "arccos", "tanh": "artanh"}
ORDERS = ("O", r"\mathcal{O}", "o")


def is_function_word(text: str) -> bool:
    return word(text) in words.FUNCTIONS or word(text) in words.EXTREMES or word(text) == "lim"


def named(p: Parser) -> Term:
    if word(p.peek()) in words.FUNCTIONS:
        return _function(p, words.FUNCTIONS[word(p.next().text)])
    if p.peek() in words.CONSTANT_WORDS:
        p.next()
        return tree.CONSTANT
    if constant := names.constant(p):
        return constant
    if line := _slice(p):
        return line
    name, exponents = read_name(p)
    if name.core == r"\Delta" and name.symbol.name == name.core and is_name(p.peek()) and not exponents:
        name, exponents = read_name(p)
        name.core = r"\Delta " + name.core
    if _is_call(p, name, exponents):
        return _call(p, name, exponents)
    term = name.symbol
    if name.core == r"\delta" and not name.labels and (pair := _kronecker_indices(p, name, exponents)):
        return Term("indicator", (rel("=", *pair),))
    if name.primes and name.below and _primes_an_index(p, name):
        term = term.with_args((*term.args[:-1], sym(term.args[-1].name + "'" * name.primes)))
    elif name.primes:
        is_array = tree.is_bold(name.core) or tree.is_capital(name.core)
        starts_product = is_name(p.peek()) and (is_array or p.reading.lexicon.transposes_by_prime)
        if name.primes == 1 and starts_product != p.reading.flipped("prime"):
            term = transpose(term)
        else:
            term = sym(term.name.removesuffix(SUPERSCRIPT) + "'" * name.primes, *term.args)
    return _raised_by_all(p, term, exponents)


def _slice(p: Parser) -> Term | None:
    """The row A_{i,:} or the column A_{:,j}."""
    found = re.fullmatch(r"_\{(?:(\w),?:|:,?(\w))\}.*", "".join(p.texts[p.at + 1 : p.at + 7]))
    if not (found and is_name(p.peek()) and tree.is_capital(p.peek())):
        return None
    matrix, index = sym(p.next().text), found[1] or found[2]
    p.next()
    p.group()
    at = num(index) if index.isdigit() else sym(index)
    return transpose(tree.entry(matrix, at)) if found[1] else tree.entry(transpose(matrix), at)


def _kronecker_indices(p: Parser, name: Name, exponents: list[list[Token]]) -> list[Term]:
    """The indices of delta_{ij}, or of delta^i_j."""
    raised_ones = [names.indices_in(p, exponent) for exponent in exponents]
    if not all(found and found[0].op == "sym" for found in raised_ones):
        return []
    indices = [*name.below, *(index for found in raised_ones for index in found or ())]
    return indices if len(indices) == 2 and not name.above else []


def _primes_an_index(p: Parser, name: Name) -> bool:
    """On a page that has an index k', `x_k'` is that index with its braces left out."""
    primed = name.below[-1].name + "'" * name.primes
    return primed in p.reading.lexicon.primed and not p.reading.flipped("prime of an index")


def _raised_by_all(p: Parser, term: Term, exponents: list[list[Token]]) -> Term:
    for exponent in exponents:
        term = p.bounded(raised(p, term, exponent))
    return term


def _is_call(p: Parser, name: Name, exponents: list[list[Token]]) -> bool:
    """Whether the bracket that follows holds arguments, or is a factor."""
    opener, lexicon, core = p.peek(), p.reading.lexicon, name.core
    if opener not in ("(", "[") or p.at not in p.pairs or name.symbol.name in lexicon.values:
        return False
    is_word, is_bare = len(word(core)) > 1, core in p.reading.bare
    is_dressed = name.symbol is not sym(core)
    is_member = bool(name.below and outermost(p.inside(), "+-"))  # p_k (a - b), on a page that has p(x)
    is_applied = (core in lexicon.functions and not is_member) or (is_dressed and core in lexicon.families)
    if exponents and not is_word and core != r"\chi" and (is_bare or not is_applied):
        return False
    inside, is_round, touches = p.inside(), opener == "(", not p.tokens[p.at].spaced
    if outermost(inside, (",", ";")) or split_given(inside)[1]:
        return is_round or is_word or is_applied or tree.is_capital(core)
    if core == r"\chi" or (core in (r"\mathbb{I}", r"\mathbb{1}") and name.below):
        return True
    if core in (r"\Gamma", *ORDERS) and is_round and not is_bare:
        return True
    single, after = _is_single(p, inside), p.pairs[p.at] + 1
    is_base = p.texts[after : after + 1] == ["^"] and len(inside) > 1  # a (x_i)^2
    if is_round and single and touches and (is_applied or not is_base):
        return True
    if single and is_base and not is_word:
        return p.reading.flipped(f"call {core}")
    if not (is_round or is_word or single):
        return False
    if _holds_as_a_value(inside, core):  # p_j (1 - p_k): no function is applied to its own name
        return is_round and p.reading.flipped(f"call {core}")
    is_matrix = tree.is_bold(core) and tree.is_capital(core)
    is_moment = core == r"\sigma" and bool(name.below or name.labels)
    is_function_letter = tree.letter(core) in words.FUNCTION_LETTERS and not (is_matrix or is_moment)
    is_usual = is_word or name.primes or is_applied or is_function_letter
    if is_usual and touches and not is_bare:
        return is_applied or not p.reading.flipped(f"product {core}")
    return is_round and p.reading.flipped(f"call {core}")


def _holds_as_a_value(inside: list[Token], core: str) -> bool:
    return core in texts(inside) and "(" not in texts(inside)


def _is_single(p: Parser, inside: list[Token]) -> bool:
    """Whether a bracket holds only a number or a symbol, which would need none as a factor."""
    shape = "".join("a" if is_name(text) else text for text in texts(inside))
    return bool(re.fullmatch(r"-?\d+|.", shape) or (inside and p.term(inside).op == "sym"))


def _call(p: Parser, name: Name, exponents: list[list[Token]]) -> Term:
    asked, given = (p.terms(part) if part else [] for part in split_given(p.group()))
    arguments = asked + given
    if exponents and texts(exponents[0]) == ["-", "1"]:
        name.marks += "-1"
        exponents = exponents[1:]
    head = name.symbol
    if (
        given
        and all(part.op == "sym" and tree.is_capital(part.name) for part in asked)
        and tree.letter(head.name) in "HhI"
    ):
        head = sym(f"{head.name}{GIVEN}{len(asked)}", *head.args)  # H(Y | X) is not H(Y, X)
    if head.name == r"\Gamma" and len(arguments) == 1 and not name.primes and not head.args:
        term = fn("Gamma", *arguments)
    elif word(head.name) == "prod" and len(arguments) > 1:
        term = chained(arguments)
    elif head.name in ORDERS and len(arguments) == 1:
        term = Term("order", tuple(arguments), "little" if head.name == "o" else "")
    else:
        term = Term("call", (head, *arguments), "'" * name.primes)
    return _raised_by_all(p, term, exponents)


def _function(p: Parser, name: str) -> Term:
    base, exponent = p.scripts()
    if texts(exponent) == ["-", "1"] and name in INVERSES:
        name, exponent = INVERSES[name], []
    primes = 0
    while p.accept("'"):
        primes += 1
    arguments = operand(p, name)
    if name in ("ln", "log") and base:
        term = fn("logbase", p.term(base), *arguments)
    elif name == "log" and not arguments[0].free:  # the logarithm of a number may be to any usual base
        bases = [b for b in (2, 10) if p.reading.flipped(f"logarithm to base {b}")]
        term = fn("logbase", num(bases[0]), *arguments) if bases else fn(name, *arguments)
    else:
        term = fn(name, *arguments)
    if primes:
        point = sym("u")
        slope = term.with_args((*term.args[:-1], point))
        for _ in range(primes):
            slope = p.bounded(Term("derivative", (slope, point)))
        term = Term("at", (slope, point, term.args[-1]))
    return raised(p, term, exponent)


def operand(p: Parser, function: str) -> list[Term]:
    """What a function applies to: a bracket, or else the factors up to the next function."""
    start = p.at
    if p.peek() in ("(", "[", r"\{", "{"):
        inner = p.group()
        if p.texts[start] == "{" and inner and inner[0].text in ("(", "["):
            return [p.term(inner)]
        more = p.peek() in ("^", "!") or (p.peek() == "(" and function in ("ln", "log"))
        # log(1 - p)^n is the logarithm of a power far more often than a power of a logarithm.
        is_squared = "2" in (p.peek(1), p.peek(2))
        usual = p.peek() == "!" or (p.peek() == "^" and function in ("ln", "log") and not is_squared)
        if len(inner) == 1 and p.peek() == "^" and function not in ("ln", "log"):
            more = False  # a lone symbol needs no brackets of its own
        if not more or p.reading.flipped(f"reach of {function}") == usual:
            return p.terms(inner) or [p.term(inner)]
        p.at = start
    first = p.factor()

    def stops() -> bool:
        text = p.peek()
        return p.at_function() or text in (r"\frac", "(", "[") or text in words.EXPECTATIONS

    is_mean = p.peek() == r"\sum" and first.op == "div" and first.args[0] is ONE  # log (1/n) Σ ...
    if is_mean and not p.reading.flipped(f"reach of {function}"):
        return [tree.mul(first, p.factor())]
    if p.at_end() or (p.at_function() and p.peek() not in (r"\cdot", r"\prod")):
        return [first]
    wide = not stops() and not p.tokens[p.at].spaced and p.texts[start] not in (r"\frac", "|", r"\left|")
    if p.reading.flipped(f"reach of {function}") == wide:
        return [first]
    p.at = start
    return [p.product(stops if wide else lambda: is_function_word(p.peek()))]

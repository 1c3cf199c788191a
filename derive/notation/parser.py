"""Parse one side of a step: sums of products of factors, and the brackets that hold them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from derive import limits
from derive.notation import arrays, calculus, calls, chance, derivatives, ellipses, names, numerals
from derive.notation import vocabulary as words
from derive.notation.brackets import (
    AT_BAR,
    BARS,
    CLOSE_BAR,
    OPEN_BAR,
    outermost,
    split,
    split_given,
    texts,
    unbraced,
)
from derive.notation.cursor import ENDS, SIGNS, Cursor, Reading, Span
from derive.notation.tidy import TOO_DEEP, is_name
from derive.notation.tokens import MalformedError, Token, spell
from derive.terms import tree
from derive.terms.tree import BLANK, DOTS, ONE, Term, add, div, fn, is_capital, mul, neg, rel, sym

TIMES = (r"\cdot", r"\times", "*")
SET_OPERATIONS = {r"\cap": "and", r"\cup": "or", r"\wedge": "and", r"\vee": "or"}
ELEMENTWISE = {r"\odot": "hadamard", r"\otimes": "kronecker"}
ROUNDINGS = {r"\lfloor": "floor", r"\lceil": "ceil"}


DEEPEST = 2 * limits.NESTING  # a bracket and the factor that it holds count one each


@dataclass
class Progress:
    """What the parsers of one side share."""

    factors_left: int  # each doubt about a reach parses its operand again, and doubts nest
    terms: dict[tuple[Token, ...], Term] = field(default_factory=dict)


def parse(tokens: list[Token], reading: Reading) -> Term:
    parser = Parser(tokens, reading, Progress(limits.REREADINGS * (len(tokens) + 50)), 0)
    return parser.bounded(parser.whole())


class Parser(Cursor):
    def __init__(self, tokens: list[Token], reading: Reading, progress: Progress, depth: int) -> None:
        super().__init__(tokens)
        self.reading, self.progress, self.depth = reading, progress, depth
        self.bar = ""  # the bar that would close the absolute value or norm being read
        self.integrals = 0  # integrals that still wait for their differential
        self.summing: frozenset[str] = frozenset()  # the indices of the sums whose terms are being read
        self.products: dict[tuple[int, str, int, frozenset[str]], tuple[Term, int]] = {}

    def term(self, tokens: list[Token]) -> Term:
        if not tokens:
            raise self.unread("nothing stands where a term was expected")
        key, known = tuple(tokens), self.progress.terms
        if key not in known:
            known[key] = self.bounded(self.within(tokens).whole())
        return known[key]

    def within(self, tokens: list[Token]) -> Parser:
        if self.depth > DEEPEST:
            raise self.unread(TOO_DEEP)
        return Parser(tokens, self.reading, self.progress, self.depth + 1)

    def bounded(self, term: Term) -> Term:
        """`x!!!` and `a/b/c` nest without brackets, so each loop that wraps a term passes it here."""
        if term.height > DEEPEST:
            raise self.unread(TOO_DEEP)
        if term.size > 2 * limits.FORMULA_TOKENS:  # `[F]_a^b` holds F twice
            raise self.unread(
                f"written out, the formula is past the limit of {limits.FORMULA_TOKENS:,} tokens"
            )
        return term

    def terms(self, tokens: list[Token]) -> list[Term]:
        """A list, in which `x_1, ..., x_n` is one member."""
        parts = split(unbraced(tokens), (",", ";"))
        members = []
        for part in filter(None, parts):
            lacks_comma = len(part) > 1 and r"\dots" in (part[0].text, part[-1].text)  # x_1, ... x_n
            for piece in split(part, [r"\dots"]) if lacks_comma else [part]:
                members.append(DOTS if texts(piece) in ([], [r"\dots"]) else self.term(piece))
        return ellipses.fill(members, "each")

    def whole(self) -> Term:
        if outermost(self.tokens, words.RELATIONS):
            return self.condition(self.tokens)
        if len(self.listed()) > 1:
            return Term("list", tuple(self.terms(self.tokens)))
        if cut := outermost(self.tokens, (r"\over", r"\choose")):
            top, bottom = self.tokens[: cut[0]], self.tokens[cut[0] + 1 :]
            join = self.fraction if self.texts[cut[0]] == r"\over" else self.binomial
            return join(top, bottom)
        term = self.expression()
        while self.peek() in SET_OPERATIONS:
            term = self.bounded(Term(SET_OPERATIONS[self.next().text], (term, self.expression())))
        if self.peek():
            fault = "was never opened" if self.peek() in words.CLOSERS else "is not understood here"
            raise self.unread(f"`{self.peek()}` {fault}")
        return term

    def listed(self) -> list[list[Token]]:
        is_number = re.search(r"\d,\d{3}(?!\d)", "".join(self.texts)) and self.depth == 0
        return [self.tokens] if is_number else split(self.tokens, ",")

    def condition(self, tokens: list[Token]) -> Term:
        """Relations such as `0 < x < 1 and y = 2`."""
        for joint, marks in (("or", (r"\vee", r"\text{or}")), ("and", (r"\wedge", r"\text{and}", ","))):
            parts = split(tokens, marks)
            if len(parts) > 1 and all(outermost(part, words.RELATIONS) for part in parts):
                return Term(joint, tuple(map(self.term, parts)))
        signs = [tokens[at].text for at in outermost(tokens, words.RELATIONS)]
        sides = [self.term(side) for side in split(tokens, words.RELATIONS)]
        links = tuple(rel(sign, a, b) for sign, a, b in zip(signs, sides, sides[1:], strict=False))
        return links[0] if len(links) == 1 else Term("and", links)

    def expression(self) -> Term:
        return add(*ellipses.fill(self.summands(), "sum"))

    def summands(self) -> list[Term]:
        found = [self.summand()]
        while self.peek() in SIGNS or self.peek() == r"\dots":
            found.append(self.summand())
        return found

    def summand(self) -> Term:
        start = self.at
        signs: list[str] = []
        while self.peek() in SIGNS:
            sign = self.next()
            if sign.text != "+" or not signs:
                signs.append(sign.text)
            if not self.peek() and self.depth == 0 and start:
                raise MalformedError(f"nothing follows `{sign.text}`", sign)
        if self.peek() == r"\dots" and self.peek(1) in ENDS:
            self.next()
            return DOTS
        term = self.product()
        for text in reversed(signs):
            if text in (r"\pm", r"\mp"):
                term = self.bounded(mul(sym(r"\pm"), term))
            if text in ("-", r"\mp"):
                term = self.bounded(neg(term))
        self.mark(term, start, self.reading.signed_spans)
        return term

    def mark(self, term: Term, start: int, spans: dict[Term, set[Span]] | None = None) -> Term:
        span = (
            self.tokens[start].start,
            max(token.end for token in self.tokens[max(start, self.at - 3) : self.at]),
        )
        (self.reading.spans if spans is None else spans).setdefault(term, set()).add(span)
        return self.bounded(term)

    def at_end(self) -> bool:
        """Whether no further factor can start here."""
        text = self.peek()
        if text in ENDS or text in SET_OPERATIONS or (self.integrals and calculus.at_differential(self)):
            return True
        if text == r"\dots":
            return self.peek(1) in SIGNS
        if calculus.sums_again(self, 0):
            return True
        return text == self.bar or (self.bar == "|" and text == CLOSE_BAR)

    def product(self, stops: Callable[[], bool] | None = None) -> Term:
        """Factors up to the next sign, or to where `stops` says that an unbracketed argument ends."""
        key = (self.at, self.bar, self.integrals, self.summing)
        if stops is None and key in self.products:
            term, self.at = self.products[key]
            return term
        start = self.at
        factors = [self.factor()]
        while not self.at_end() and not (stops and stops()):
            self.extend(factors)
        term = self.mark(derivatives.chained(ellipses.fill(factors, "prod")), start)
        if stops is None:
            self.products[key] = (term, self.at)
        return term

    def extend(self, factors: list[Term]) -> None:
        """Read one more factor, or an operator that joins all those so far."""
        if joined := self.joined(factors):
            factors[:] = [self.bounded(joined)]
        elif not (self.integrals and self.at_end()):  # `f(x) \cdot dx`
            factors.append(DOTS if self.accept(r"\dots") else self.factor())

    def joined(self, factors: list[Term]) -> Term | None:
        text = self.peek()
        if self.accept("/"):
            return div(mul(*factors), self.divisor())
        if self.accept(*ELEMENTWISE):
            return fn(ELEMENTWISE[text], mul(*factors), self.product(self.at_operator))
        while self.accept(*TIMES):
            pass
        if self.integrals and self.at_end():
            return None
        if text == r"\cdot" and _is_bold(factors[-1]) and self.peek() != r"\dots":
            start = self.at
            if _is_bold(right := self.product(self.at_operator)) or right.op in ("derivative", "at"):
                return Term("dot", (mul(*factors), right))
            self.at = start
        if self.peek() in ("|", r"\|") and self.peek(1) == "_" and not self.bar:
            return calculus.evaluated(self, mul(*factors))
        return None

    def at_operator(self) -> bool:
        return self.peek() in words.OPERATORS

    def at_function(self) -> bool:
        """Where the unbracketed argument of `log`, or what follows a slash, cannot go on."""
        text = self.peek()
        return text in (*TIMES, *ELEMENTWISE, *calculus.OPERATORS, r"\dots") or calls.is_function_word(text)

    def divisor(self) -> Term:
        """`a / 2 b` divides by `2 b`, though some mean half of `a b`."""
        start = self.at
        first = self.factor()
        if self.peek() == r"\cdot" and self.reading.flipped("slash before a dot"):
            self.at = start
            return self.product()
        if self.at_end() or self.at_function() or self.at_operator() or self.tokens[self.at].spaced:
            return first
        if self.texts[start] in "([" or self.reading.flipped("slash") != (self.peek() in "(["):
            return first
        self.at = start
        return self.product(lambda: self.at_function() or self.at_operator())

    def factor(self) -> Term:
        self.depth += 1
        self.progress.factors_left -= 1
        if self.depth > DEEPEST:
            raise self.unread(TOO_DEEP)
        if self.progress.factors_left < 0:
            raise self.unread(f"its operators take more than the limit of {limits.REREADINGS} readings")
        start = self.at
        term = self.mark(self.primary(), start)
        while True:
            if self.accept("!"):
                term = fn("factorial", term)
            elif self.accept(r"\%"):
                term = fn("percent", term)
            elif self.peek() in ("^", "_", "'"):
                term = names.scripted(self, term)
            elif self.peek() == AT_BAR or (self.ahead(2) == CLOSE_BAR + "_" and not self.bar):
                term = calculus.evaluated(self, term)
            else:
                self.depth -= 1
                return term
            self.mark(term, start)

    def primary(self) -> Term:
        text = self.peek()
        if text.isdigit() or (text == "." and self.peek(1).isdigit()):
            return chance.indicator(self) or numerals.number(self)
        if text in ("-", "+"):
            self.next()
            return neg(self.factor()) if text == "-" else self.factor()
        if text in calculus.OPERATORS or derivatives.at_slash(self):
            return derivatives.operator(self) if text in derivatives.SIGNS else calculus.operator(self)
        if is_name(text) or text in words.ACCENTS or (text == "{" and names.holds_one_name(self)):
            return chance.operator(self) or calls.named(self)
        if text in FORMS:
            return FORMS[text](self)
        if text.startswith(r"\begin"):
            return arrays.environment(self)
        if text in ENDS:
            raise self.unread(f"a term was expected before `{text}`" if text else "the formula ends too soon")
        known = (
            text[0] != "\\"
            or text in words.OPERATORS
            or text.startswith((r"\text", r"\dots", r"\end", "\\\\"))
        )
        raise self.unread(f"`{text}` is not understood here" if known else f"`{text}` is not a known command")

    def bracketed(self) -> Term:
        opener = self.peek()
        inner = self.group()
        closer = self.texts[self.at - 1]
        if not inner and opener == "{":
            return ONE
        if opener == r"\{" and self.peek() != "_" and (outermost(inner, ":") or split_given(inner)[1]):
            return Term("set", (sym(rf"\text{{{spell(inner)}}}"),))  # known only by its spelling
        if opener == r"\{" and (len(split(inner, ",")) > 1 or self.peek() == "_"):
            members = self.terms(inner)
            if self.peek() == "_":
                return calculus.indexed_family(self, members)
            return Term("set", tuple(members))
        term = self.term(inner)
        if term.op in ("rel", "and", "or") and "rel" in term.ops:
            return Term("indicator", (term,))
        if term.op == "list":
            return Term("list", term.args, opener + closer if len(term.args) == 2 else "")
        if opener == "[" and self.peek() in ("_", "^") and (bounded := calculus.between(self, term)):
            return bounded
        return term

    def bars(self) -> Term:
        opener = self.next().text
        outer = self.bar, self.integrals
        self.bar, self.integrals = r"\|" if opener == r"\|" else "|", 0
        inner = self.expression()
        if not self.accept(*([r"\|"] if opener == r"\|" else BARS)):
            raise self.unread("this bar has no partner")
        self.bar, self.integrals = outer
        if opener != r"\|":
            return Term("bars", (inner,))
        below, above = self.scripts() if "_" in (self.peek(), self.peek(2), self.peek(4)) else ([], [])
        # The 2-norm of a matrix is not that of its entries, so after capitals the 2 is kept.
        is_length = texts(below) == ["2"] and not all(map(is_capital, inner.free))
        kind = BLANK if is_length or texts(below) in ([], ["F"], [r"\mathrm{F}"]) else self.term(below)
        return names.raised(self, Term("norm", (inner, kind)), above)

    def angles(self) -> Term:
        members = self.terms(self.group())
        if len(members) == 2:
            return fn("inner", *members)
        return chance.expectation(self, members, self.scripts())

    def rounded(self) -> Term:
        return fn(ROUNDINGS[self.peek()], self.term(self.group()))

    def frac(self) -> Term:
        self.next()
        return self.fraction(self.argument(), self.argument())

    def fraction(self, top: list[Token], bottom: list[Token]) -> Term:
        return derivatives.leibniz(self, top, bottom) or div(self.term(top), self.term(bottom))

    def binom(self) -> Term:
        self.next()
        return self.binomial(self.argument(), self.argument())

    def binomial(self, top: list[Token], bottom: list[Token]) -> Term:
        parts = self.terms(bottom)
        is_plain = len(parts) == 1 and parts[0].op != "each"
        return fn("binom" if is_plain else "multinomial", self.term(top), *parts)

    def root(self) -> Term:
        self.next()
        degree = self.term(self.group()) if self.peek() == "[" else None
        inner = self.term(self.argument())
        return tree.power(inner, div(ONE, degree)) if degree else fn("sqrt", inner)

    def infinity(self) -> Term:
        self.next()
        return tree.INFINITY

    def negation(self) -> Term:
        self.next()
        return Term("not", (self.factor(),))


def _is_bold(term: Term) -> bool:
    while term.op in ("add", "mul", "neg"):
        term = term.args[-1]
    return tree.is_bold(term.name) if term.op == "sym" else (term.op, term.name) == ("derivative", "nabla")


FORMS: dict[str, Callable[[Parser], Term]] = {
    **dict.fromkeys(("(", "[", "{"), Parser.bracketed),
    **dict.fromkeys(("|", OPEN_BAR, r"\|"), Parser.bars),
    **dict.fromkeys(ROUNDINGS, Parser.rounded),
    r"\{": arrays.braced,
    r"\langle": Parser.angles,
    r"\frac": Parser.frac,
    r"\binom": Parser.binom,
    r"\sqrt": Parser.root,
    r"\infty": Parser.infinity,
    r"\neg": Parser.negation,
}

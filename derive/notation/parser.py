"""Parse one side of a step: sums of products of factors, and the brackets that hold them."""

import re
from collections.abc import Callable

from derive import limits
from derive.notation import calculus, chance, ellipses, names
from derive.notation import vocabulary as words
from derive.notation.cursor import BARS, Cursor, Reading, outermost, split, split_given, texts, unbraced
from derive.notation.tidy import CLOSE_BAR, OPEN_BAR, is_name
from derive.notation.tokens import MalformedError, Token, UnreadError, spell
from derive.terms import tree
from derive.terms.tree import BLANK, DOTS, ONE, Term, add, div, fn, mul, neg, num, rel, sym

SIGNS = ("+", "-", r"\pm", r"\mp")
TIMES = (r"\cdot", r"\times", "*")
ENDS = frozenset({"", ",", ";", ":", r"\mid", CLOSE_BAR, *SIGNS, *words.CLOSERS, *words.RELATIONS})
SET_OPERATIONS = {r"\cap": "and", r"\cup": "or", r"\wedge": "and", r"\vee": "or"}
ELEMENTWISE = {r"\odot": "hadamard", r"\otimes": "kronecker"}
ROUNDINGS = {r"\lfloor": "floor", r"\lceil": "ceil"}


def parse(tokens: list[Token], reading: Reading) -> Term:
    return Parser(tokens, reading, 0).whole()


class Parser(Cursor):
    def __init__(self, tokens: list[Token], reading: Reading, depth: int) -> None:
        super().__init__(tokens)
        self.reading, self.depth = reading, depth
        self.bar = ""  # the bar that would close the absolute value or norm being read
        self.integrals = 0  # integrals that still wait for their differential
        self.products: dict[tuple[int, str, int], tuple[Term, int]] = {}

    def term(self, tokens: list[Token]) -> Term:
        if not tokens:
            raise self.unread("nothing stands where a term was expected")
        return self.within(tokens).whole()

    def within(self, tokens: list[Token]) -> "Parser":
        if self.depth > 2 * limits.NESTING:
            raise self.unread(f"the formula is nested deeper than the limit of {limits.NESTING}")
        return Parser(tokens, self.reading, self.depth + 1)

    def terms(self, tokens: list[Token]) -> list[Term]:
        """A list, in which `x_1, ..., x_n` is one member."""
        parts = split(unbraced(tokens), (",", ";"))
        members = []
        for part in filter(None, parts):
            pieces = split(part, [r"\dots"]) if r"\dots" in (part[0].text, part[-1].text) else [part]
            members += [self.term(piece) if piece else DOTS for piece in pieces[: 1 if len(part) == 1 else None]]
        return ellipses.fill(members, "each")

    def whole(self) -> Term:
        if outermost(self.tokens, words.RELATIONS):
            return self.condition(self.tokens)
        if len(self.listed()) > 1:
            return Term("list", tuple(self.terms(self.tokens)))
        if cut := outermost(self.tokens, (r"\over", r"\choose")):
            top, bottom = self.tokens[: cut[0]], self.tokens[cut[0] + 1 :]
            return self.fraction(top, bottom) if self.texts[cut[0]] == r"\over" else self.binomial(top, bottom)
        term = self.expression()
        while self.peek() in SET_OPERATIONS:
            term = Term(SET_OPERATIONS[self.next().text], (term, self.expression()))
        if self.peek():
            stray = self.peek() in words.CLOSERS
            raise self.unread(f"`{self.peek()}` " + ("was never opened" if stray else "is not understood here"))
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
        start, signs = self.at, []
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
                term = mul(sym(r"\pm"), term)
            if text in ("-", r"\mp"):
                term = neg(term)
        self.mark(term, start, self.reading.signed_spans)
        return term

    def mark(self, term: Term, start: int, spans: dict[Term, set[tuple[int, int]]] | None = None) -> Term:
        span = (self.tokens[start].start, max(token.end for token in self.tokens[start : self.at][-3:]))
        (self.reading.spans if spans is None else spans).setdefault(term, set()).add(span)
        return term

    def at_end(self) -> bool:
        """Whether no further factor can start here."""
        text = self.peek()
        if text in ENDS or text in SET_OPERATIONS or (self.integrals and calculus.at_differential(self)):
            return True
        if text == r"\dots":
            return self.peek(1) in SIGNS
        return bool(self.bar) and (text == self.bar or (self.bar == "|" and text in BARS and text != OPEN_BAR))

    def product(self, stops: Callable[[], bool] | None = None) -> Term:
        """Factors up to the next sign, or to where `stops` says that an unbracketed argument ends."""
        key = (self.at, self.bar, self.integrals)
        if stops is None and key in self.products:
            term, self.at = self.products[key]
            return term
        start = self.at
        factors = [self.factor()]
        while not self.at_end() and not (stops and stops()):
            factors = self.extend(factors)
        term = self.mark(mul(*ellipses.fill(factors, "prod")), start)
        if stops is None:
            self.products[key] = (term, self.at)
        return term

    def extend(self, factors: list[Term]) -> list[Term]:
        text = self.peek()
        if text == "/":
            self.next()
            return [div(mul(*factors), self.divisor())]
        if text in ELEMENTWISE:
            self.next()
            return [fn(ELEMENTWISE[text], mul(*factors), self.product(self.at_operator))]
        if text in TIMES:
            while self.accept(*TIMES):
                pass
            if self.at_end() and self.integrals:
                return factors
            if text == r"\cdot" and _is_bold(factors[-1]) and self.peek() != r"\dots":
                start = self.at
                if _is_bold(right := self.product(self.at_operator)) or right.op in ("derivative", "at"):
                    return [Term("dot", (mul(*factors), right))]
                self.at = start
        if self.peek() in ("|", r"\|") and self.peek(1) == "_" and not self.bar:
            return [calculus.evaluated(self, mul(*factors))]
        return [*factors, DOTS if self.accept(r"\dots") else self.factor()]

    def at_operator(self) -> bool:
        return self.peek() in words.OPERATORS

    def at_function(self) -> bool:
        """Where the unbracketed argument of `log`, or what follows a slash, cannot go on."""
        text = self.peek()
        return text in (*TIMES, *ELEMENTWISE, *calculus.OPERATORS, r"\dots") or names.is_function_word(text)

    def divisor(self) -> Term:
        """`a / 2 b` divides by `2 b`, though some mean half of `a b`."""
        start = self.at
        first = self.factor()
        if self.at_end() or self.at_function() or self.at_operator() or self.tokens[self.at].spaced:
            return first
        if self.texts[start] in "([" or self.reading.flipped("slash") != (self.peek() in "(["):
            return first
        self.at = start
        return self.product(lambda: self.at_function() or self.at_operator())

    def factor(self) -> Term:
        self.depth += 1
        if self.depth > 2 * limits.NESTING:
            raise self.unread(f"the formula is nested deeper than the limit of {limits.NESTING}")
        start = self.at
        term = self.mark(self.primary(), start)
        while True:
            if self.accept("!"):
                term = fn("factorial", term)
            elif self.accept(r"\%"):
                term = fn("percent", term)
            elif self.peek() in ("^", "_", "'"):
                term = names.scripted(self, term)
            elif self.peek() == CLOSE_BAR and self.peek(1) == "_" and not self.bar:
                term = calculus.evaluated(self, term)
            else:
                self.depth -= 1
                return term
            self.mark(term, start)

    def primary(self) -> Term:
        text = self.peek()
        if text.isdigit() or (text == "." and self.peek(1).isdigit()):
            return chance.indicator(self) or self.number()
        if text in ("-", "+"):
            self.next()
            return neg(self.factor()) if text == "-" else self.factor()
        if text in calculus.OPERATORS or calculus.at_slash_derivative(self):
            return calculus.operator(self)
        if is_name(text) or text in words.ACCENTS or (text == "{" and names.holds_one_name(self)):
            return chance.operator(self) or names.named(self)
        if text in FORMS:
            return FORMS[text](self)
        if text.startswith(r"\begin"):
            return self.environment()
        if text in ENDS:
            raise self.unread(f"a term was expected before `{text}`" if text else "the formula ends too soon")
        known = text[0] != "\\" or text.startswith((r"\text", r"\dots", r"\end", "\\\\"))
        raise self.unread(f"`{text}` is not understood here" if known else f"`{text}` is not a known command")

    def number(self) -> Term:
        digits = ""
        while True:
            ahead = "".join(self.texts[self.at : self.at + 7])
            if self.peek().isdigit() or (re.match(r"\.\d", ahead) and "." not in digits):
                if digits and self.tokens[self.at].spaced and not re.match(r"\d{3}", ahead):
                    break
                digits += self.next().text
            elif comma := re.match(r"\{,\}(?=\d)|,(?=\d{3})", ahead):
                groups = re.match(r"\d{3}(?!\d)", ahead[comma.end() :]) and digits != "0"
                digits += "" if groups else "."
                self.at += comma.end()
            else:
                break
        if len(digits) > limits.NUMBER_DIGITS or not digits.isascii() or digits.count(".") > 1:
            raise self.unread(f"the number is malformed, or past the limit of {limits.NUMBER_DIGITS:,} digits")
        if "." in digits and self.peek() == r"\dots" and self.peek(1) in ENDS:
            self.next()
        if self.peek() == "e" and (exponent := re.match(r"e(-?\d+)", "".join(self.texts[self.at :][:5]))):
            self.at += exponent.end()
            return mul(num(digits), tree.power(num(10), num(exponent[1])))
        if digits in ("0", "1") and self.peek() == "_":
            self.next()
            return names.filled(self, digits, self.argument())
        return num("0" + digits if digits[0] == "." else digits)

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
            return calculus.indexed_family(self, members) if self.peek() == "_" else Term("set", tuple(members))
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
        kind = BLANK if texts(below) in ([], ["2"], ["F"], [r"\mathrm{F}"]) else self.term(below)
        return names.raised(self, Term("norm", (inner, kind)), above)

    def angles(self) -> Term:
        members = self.terms(self.group())
        return fn("inner", *members) if len(members) == 2 else chance.expectation(self, members, self.scripts())

    def rounded(self) -> Term:
        return fn(ROUNDINGS[self.peek()], self.term(self.group()))

    def frac(self) -> Term:
        self.next()
        return self.fraction(self.argument(), self.argument())

    def fraction(self, top: list[Token], bottom: list[Token]) -> Term:
        return calculus.leibniz(self, top, bottom) or div(self.term(top), self.term(bottom))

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

    def environment(self) -> Term:
        name = self.peek()[7:-1]
        rows = [split(row, "&") for row in split(self.group(), ["\\\\"]) if row]
        if name in words.CASES:
            return self.cases(rows)
        if name not in words.MATRICES or not rows:
            raise UnreadError(f"the environment `{name}` is not understood", self.tokens[self.at - 1])
        rows = [[cell for cell in row if cell] for row in rows]
        matrix = self.matrix([row for row in rows if row])
        return Term("bars", (matrix,)) if name == "vmatrix" else matrix

    def cases(self, rows: list[list[list[Token]]]) -> Term:
        parts: list[Term] = []
        for row in rows:
            if all(texts(cell) in ([], [r"\dots"]) for cell in row):
                raise self.unread("cases with dots between them are not understood")
            tokens = [token for cell in row for token in (*cell, *[t.saying(",") for t in cell[-1:]])]
            value, *rest = split(tokens, (",", ";", r"\quad", r"\text{if}", r"\text{for}", r"\text{when}"))
            stated = [piece for piece in rest if outermost(piece, words.RELATIONS)]
            last = re.search(r"otherwise|else|o\.?w", spell(tokens))
            if not stated and not last:
                raise self.unread("a case has no condition that can be read")
            pieces = [[t for t in piece if t.text not in (".", r"\text{if}")] for piece in stated]
            condition = Term("and", tuple(map(self.term, pieces))) if stated else BLANK
            parts += [self.term(value), condition.args[0] if len(stated) == 1 else condition]
        return Term("cases", tuple(parts))

    def lazy_cases(self) -> Term:
        """`\\left\\{ \\begin{array} ... \\right.`, or else a bracket like any other."""
        if self.at in self.pairs or not self.peek(1).startswith(r"\begin"):
            return self.bracketed()
        self.next()
        return self.cases([split(row, "&") for row in split(self.group(), ["\\\\"]) if row])

    def matrix(self, rows: list[list[list[Token]]]) -> Term:
        def line(cells: list[list[Token]]) -> list[Term]:
            parts = [DOTS if texts(cell) == [r"\dots"] else self.term(cell) for cell in cells]
            return ellipses.fill(parts, "each")

        if not rows:
            raise self.unread("the matrix is empty")
        lines = [[DOTS] if all(texts(cell) == [r"\dots"] for cell in row) else line(row) for row in rows]
        if len({len(cells) for cells in lines if cells != [DOTS]}) > 1:
            raise self.unread("the rows of the matrix differ in length")
        stacked = [DOTS if cells == [DOTS] else _row(cells) for cells in lines]
        return Term("column", tuple(ellipses.fill(stacked, "each"))) if len(lines) > 1 else stacked[0]


def _row(cells: list[Term]) -> Term:
    return cells[0] if len(cells) == 1 and cells[0].op != "each" else Term("row", tuple(cells))


def _is_bold(term: Term) -> bool:
    while term.op in ("add", "mul", "neg"):
        term = term.args[-1]
    return (term.op == "sym" and tree.is_bold(term.name)) or (term.op == "derivative" and term.name == "nabla")


FORMS: dict[str, Callable[[Parser], Term]] = {
    **dict.fromkeys(("(", "[", "{"), Parser.bracketed),
    **dict.fromkeys(("|", OPEN_BAR, r"\|"), Parser.bars),
    **dict.fromkeys(ROUNDINGS, Parser.rounded),
    r"\{": Parser.lazy_cases,
    r"\langle": Parser.angles,
    r"\frac": Parser.frac,
    r"\binom": Parser.binom,
    r"\sqrt": Parser.root,
    r"\infty": Parser.infinity,
    r"\neg": Parser.negation,
}

"""The author's macros. What a macro expands to takes the position of its call."""

from dataclasses import dataclass
from itertools import pairwise

from derive import limits
from derive.limits import LimitError
from derive.notation.tokens import Stream, Token, UnreadError, spell, tokenize

COMMAND_DEFINERS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
PLAIN_DEFINERS = {r"\def", r"\gdef", r"\edef"}
ENVIRONMENT_DEFINERS = {r"\newenvironment", r"\renewenvironment"}
OTHER_DEFINERS = {r"\DeclareMathOperator", r"\DeclarePairedDelimiter", r"\let"}
DEFINERS = COMMAND_DEFINERS | PLAIN_DEFINERS | ENVIRONMENT_DEFINERS | OTHER_DEFINERS
# The structure of a document is read from these, however a class or a preamble restyles them.
PROTECTED = {r"\begin", r"\end", r"\[", r"\]", r"\(", r"\)", r"\item", r"\section", r"\left", r"\right"}
PROTECTED |= {r"\input", r"\include", r"\label", r"\frac", r"\sqrt", r"\sum", r"\prod", r"\int", "\\\\"}
SECOND_CHANCE = 200  # tokens that a macro may add once it has gone past its limit
LONGEST_PARAMETERS = 40  # tokens between the name of a `\def` and its body


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arguments: int = 0
    default: tuple[str, ...] | None = None  # of the first argument, which is then optional


class Macros:
    """The definitions of one document."""

    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self.produced = 0
        self.runaways: set[str] = set()  # macros that have once gone past their limit

    def learn(self, text: str) -> None:
        """Take the definitions that stand in a piece of TeX."""
        self.expand(tokenize(text))

    def expand(self, tokens: list[Token]) -> list[Token]:
        stream, expanded = Expansion(tokens, self), []
        while stream:
            token = stream.pop()
            if not stream.step(token):
                expanded.append(token)
        return expanded

    def spend(self, count: int) -> None:
        self.produced += count
        if self.produced > limits.EXPANDED_TOKENS:
            raise LimitError(
                f"the macros together expand past the limit of {limits.EXPANDED_TOKENS:,} tokens"
            )


class Expansion(Stream):
    """Tokens among which macros are defined and called. After an error it can be read further."""

    def __init__(self, tokens: list[Token], macros: Macros) -> None:
        super().__init__(tokens)
        self.macros = macros
        self.use = Token("", -1, -1)  # the latest call that the author wrote out
        self.growth = 0  # tokens that have come of it
        self.lost: set[Token] = set()  # each follows a brace that is known never to close

    def until(self, closer: str) -> list[Token]:
        if closer == "}" and self.stack and self.stack[-1] in self.lost:
            return self.unclosed([], closer)
        return super().until(closer)

    def unclosed(self, taken: list[Token], closer: str) -> list[Token]:
        """Give the tokens back, so that a lost brace does not hide the rest of the file."""
        self.macros.spend(len(taken))
        self.push(taken)
        still_open: list[Token] = []
        for token, following in pairwise(taken):
            if token.text == "{":
                still_open.append(following)
            elif token.text == "}" and still_open:
                still_open.pop()
        self.lost.update(still_open[:-1] if taken and taken[-1].text == "}" else still_open)
        raise UnreadError(f"an argument has no closing `{closer}`")

    def step(self, token: Token) -> bool:
        """If the token defines or calls a macro, do that."""
        if token.text in DEFINERS:
            self._define(token.text)
        elif token.text in self.macros.table:
            self.call(token, token.text)
        else:
            return False
        return True

    def call(self, token: Token, name: str) -> None:
        macro = self.macros.table[name]
        self.reached = token.end
        arguments: list[list[Token]] = []
        if macro.default is not None:
            given = self.optional()
            default = [Token(text, token.start, token.end, called=True) for text in macro.default]
            arguments.append(default if given is None else given)
        arguments += [self.argument() for _ in range(macro.arguments - len(arguments))]
        values = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
        end = max(token.end, self.reached)
        size = sum(len(values[text]) if text in values else 1 for text in macro.body)
        self._grow(token.saying(name), max(size - sum(map(len, arguments)), len(macro.body), 1))
        self.macros.spend(size + 1)
        expansion: list[Token] = []
        for text in macro.body:
            expansion += values[text] if text in values else [Token(text, token.start, end, False, True)]
        self.push(expansion)

    def _grow(self, call: Token, count: int) -> None:
        if call.start > self.use.start:
            self.use, self.growth = call, 0
        self.growth += count
        # Each use of a macro that calls itself would else spend the allowance of all the others.
        is_known = self.use.text in self.macros.runaways
        if self.growth > (SECOND_CHANCE if is_known else limits.MACRO_TOKENS):
            self.macros.runaways.add(self.use.text)
            raise LimitError(f"{self.use.text} expands past the limit of {limits.MACRO_TOKENS:,} tokens")

    def _define(self, definer: str) -> None:
        table = self.macros.table
        self.accept("*")
        name = spell(self.argument()).strip()
        macro = self._meaning(definer)
        if definer in ENVIRONMENT_DEFINERS:
            table[rf"\end{{{name}}}"] = Macro(self._body())
            name = rf"\begin{{{name}}}"
        keeps_old = definer == r"\providecommand" and name in table
        if name.startswith("\\") and name not in PROTECTED and not keeps_old:
            table[name] = macro

    def _meaning(self, definer: str) -> Macro:
        if definer == r"\let":
            self.accept("=")
            other = spell(self.argument())
            # A primitive keeps its meaning under the new name, even if its own name is then redefined.
            return self.macros.table.get(other, Macro((r"\primitive", "{", other.lstrip("\\") or " ", "}")))
        if definer in PLAIN_DEFINERS:
            if not any(token.text == "{" for token in self.stack[-LONGEST_PARAMETERS:]):
                raise UnreadError(f"a `{definer}` has no body")
            parameters = 0
            while self.stack[-1].text != "{":
                parameters += self.pop().text[0] == "#"
            return Macro(self._body(), parameters)
        if definer == r"\DeclareMathOperator":
            return Macro((r"\operatorname", "{", *self._body(), "}"))
        if definer == r"\DeclarePairedDelimiter":
            opener, closer = self._body(), self._body()
            return Macro((r"\left", *opener, "#2", r"\right", *closer), 2, ())
        count, default = spell(self.optional() or []).strip(), self.optional()
        arguments = int(count) if count in tuple("123456789") else 0
        return Macro(self._body(), arguments, None if default is None else _texts(default))

    def _body(self) -> tuple[str, ...]:
        return _texts(self.argument())


def _texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens if token.text[0] != "%")

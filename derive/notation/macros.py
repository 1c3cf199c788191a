"""The author's macros. What a macro expands to takes the position of its call."""

from dataclasses import dataclass

from derive import limits
from derive.limits import LimitError
from derive.notation.tokens import Stream, Token, spell, tokenize

COMMAND_DEFINERS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
PLAIN_DEFINERS = {r"\def", r"\gdef", r"\edef"}
ENVIRONMENT_DEFINERS = {r"\newenvironment", r"\renewenvironment"}
OTHER_DEFINERS = {r"\DeclareMathOperator", r"\DeclarePairedDelimiter", r"\let"}
DEFINERS = COMMAND_DEFINERS | PLAIN_DEFINERS | ENVIRONMENT_DEFINERS | OTHER_DEFINERS
# The structure of a document is read from these, however a class or a preamble restyles them.
PROTECTED = {r"\begin", r"\end", r"\[", r"\]", r"\(", r"\)", r"\item", r"\section", r"\left", r"\right"}
PROTECTED |= {r"\input", r"\include", r"\label", r"\frac", r"\sqrt", r"\sum", r"\prod", r"\int", "\\\\"}


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arguments: int = 0
    default: tuple[str, ...] | None = None  # of the first argument, which is then optional


def _texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens if token.text[0] != "%")


class Macros:
    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self.call = (-1, 0)  # where the outermost call stands, and how many tokens it has produced

    def copy(self) -> "Macros":
        twin = Macros()
        twin.table = dict(self.table)
        return twin

    def learn(self, text: str) -> None:
        """Take the definitions that stand in a piece of TeX."""
        self.expand(tokenize(text))

    def expand(self, tokens: list[Token]) -> list[Token]:
        stream, expanded = Stream(tokens), []
        self.call = (-1, 0)
        while stream:
            token = stream.pop()
            if not self.step(token, stream):
                expanded.append(token)
        return expanded

    def step(self, token: Token, stream: Stream) -> bool:
        """If the token defines or calls a macro, do that on the stream."""
        if token.text in DEFINERS:
            self._define(token.text, stream)
            return True
        if token.text in self.table:
            self.call_macro(token, self.table[token.text], stream)
            return True
        return False

    def call_macro(self, token: Token, macro: Macro, stream: Stream) -> None:
        before = stream.stack[-1:]
        arguments: list[list[Token]] = []
        if macro.default is not None:
            given = stream.optional()
            arguments.append([token.saying(text) for text in macro.default] if given is None else given)
        arguments += [stream.argument() for _ in range(macro.arguments - len(arguments))]
        took_arguments = stream.stack and stream.stack[-1:] != before
        end = max(token.end, stream.stack[-1].start) if took_arguments else token.end
        expansion: list[Token] = []
        for text in macro.body:
            if text[0] == "#" and text[1:].isdigit() and 0 < int(text[1]) <= len(arguments):
                expansion += arguments[int(text[1]) - 1]
            else:
                expansion.append(Token(text, token.start, end))
        start, produced = self.call if token.start <= self.call[0] else (token.start, 0)
        self.call = (start, produced + len(expansion) + 1)
        if self.call[1] > limits.MACRO_TOKENS:
            self.call = (-1, 0)
            del self.table[next(name for name, known in self.table.items() if known is macro)]
            raise LimitError(f"{token.text} expands past the limit of {limits.MACRO_TOKENS:,} tokens")
        stream.push(expansion)

    def _define(self, definer: str, stream: Stream) -> None:
        stream.accept("*")
        name = spell(stream.argument()).strip()
        if definer == r"\let":
            stream.accept("=")
            other = spell(stream.argument())
            # A primitive keeps its meaning under the new name, even if its own name is then redefined.
            macro = self.table.get(other, Macro((r"\primitive", "{", other.lstrip("\\"), "}")))
        elif definer in PLAIN_DEFINERS:
            parameters = []
            while stream and stream.peek() not in ("{", ""):
                parameters.append(stream.pop().text)
            macro = Macro(_texts(stream.argument()), sum(text[0] == "#" for text in parameters))
        elif definer == r"\DeclareMathOperator":
            macro = Macro((r"\operatorname", "{", *_texts(stream.argument()), "}"))
        elif definer == r"\DeclarePairedDelimiter":
            opener, closer = _texts(stream.argument()), _texts(stream.argument())
            macro = Macro((r"\left", *opener, "#2", r"\right", *closer), 2, ())
        else:
            count, default = spell(stream.optional() or []).strip(), stream.optional()
            arguments = int(count) if count in tuple("123456789") else 0
            macro = Macro(_texts(stream.argument()), arguments, None if default is None else _texts(default))
        if definer in ENVIRONMENT_DEFINERS:
            self.table[rf"\end{{{name}}}"] = Macro(_texts(stream.argument()))
            name = rf"\begin{{{name}}}"
        keeps_old = definer == r"\providecommand" and name in self.table
        if name.startswith("\\") and name not in PROTECTED and not keeps_old:
            self.table[name] = macro

"""Strip typesetting from math, leaving one token for each name and sign."""

import re
from collections.abc import Callable

from derive import limits
from derive.limits import LimitError
from derive.notation import unicode
from derive.notation import vocabulary as words
from derive.notation.brackets import AT_BAR, CLOSE_BAR, OPEN_BAR, ROW, outermost
from derive.notation.tokens import Stream, Token, spell, tokenize

NAMED_COMMANDS = {*words.FUNCTIONS, *words.EXTREMES, "arg", "lim", "Pr", "Var", "Cov"} - {"vec"}
PAIRS = {(":", "="): ":=", ("=", ":"): "=:", ("<", "="): r"\le", (">", "="): r"\ge", ("=", "="): "="}
PAIRS |= {(r"\not", "="): r"\ne", (r"\not", r"\in"): r"\notin", ("=", ">"): r"\implies"}
PAIRS |= {(r"\mid", r"\mid"): r"\|", (r"\perp", r"\perp"): r"\perp", ("<", "<"): r"\ll", (">", ">"): r"\ll"}
PAIRS |= {(r"\mathrm{arg}", rf"\mathrm{{{end}}}"): rf"\mathrm{{arg{end}}}" for end in ("max", "min")}
# Common packages' shorthands, for pages that use them without showing the definition.
SHORTHANDS = {r"\norm": (r"\|", r"\|"), r"\abs": (OPEN_BAR, CLOSE_BAR)}
TOO_DEEP = f"the formula is nested deeper than the limit of {limits.NESTING}"
ANGLES = {"<": r"\langle", ">": r"\rangle"}
INVISIBLE = frozenset("\u200b\u2060\u2061\u2062\ufeff\u00ad")


def tidy(tokens: list[Token]) -> list[Token]:
    if sum(len(token.text) if token.text.isalpha() else 1 for token in tokens) > limits.FORMULA_TOKENS:
        raise LimitError(f"the formula is longer than the limit of {limits.FORMULA_TOKENS:,} tokens")
    return _pair_bars(_Tidier(tokens, 0).run())


def is_name(text: str) -> bool:
    """Whether a tidy token can be a symbol."""
    return (len(text) == 1 and text.isalpha()) or text in words.GREEK or text.startswith(r"\math")


class _Tidier:
    def __init__(self, tokens: list[Token], depth: int) -> None:
        if depth > limits.NESTING:
            raise LimitError(TOO_DEEP)
        self.stream, self.depth = Stream(tokens), depth
        self.out: list[Token] = []
        self.spaced = False
        self.lefts: list[tuple[str, int]] = []  # each `\left` still open, and where it began

    def run(self) -> list[Token]:
        allowance = limits.NESTING * sum(len(token.text) for token in self.stream.stack)
        while self.stream:
            # Each command that only dresses its argument puts that back to be read again.
            if self.stream.pushed > allowance or len(self.lefts) > limits.NESTING:
                raise LimitError(TOO_DEEP)
            token = self.stream.pop()
            text = words.SPELLINGS.get(token.text, token.text)
            if text.isspace() or text[0] == "%" or text in words.IGNORED or text in INVISIBLE:
                continue
            if text in HANDLERS:
                HANDLERS[text](self, token.saying(text))
            elif text[0] == "\\" and text[1:] in NAMED_COMMANDS:
                self.emit(token.saying(rf"\mathrm{{{text[1:]}}}"))
            elif text.isalpha() and len(text) > 1:
                self.word(token)
            elif len(text) == 1 and not text.isascii():
                self.character(token)
            else:
                self.emit(token.saying(text))
        return self.out

    def emit(self, token: Token) -> None:
        last = self.out[-1] if self.out else None
        if last and (pair := PAIRS.get((last.text, token.text))):
            self.out[-1] = Token(pair, last.start, token.end)
        elif token.text == "." and [t.text for t in self.out[-2:]] == [".", "."]:
            self.out[-2:] = [Token(r"\dots", self.out[-2].start, token.end)]
        elif not (token.text == "." and last and last.text == r"\dots"):
            self.out.append(token._replace(spaced=True) if self.spaced else token)
        self.spaced = False

    def inner(self, tokens: list[Token]) -> list[Token]:
        return _Tidier(tokens, self.depth + 1).run()

    def whole(self, command: Token, text: str) -> Token:
        """One token for a command and the arguments that were just taken from the stream."""
        return Token(text, command.start, max(self.stream.reached, command.end))

    def character(self, token: Token) -> None:
        if mark := unicode.script_mark(token.text):
            script = [token]
            while self.stream and unicode.script_mark(self.stream.stack[-1].text) == mark:
                script.append(self.stream.pop())
            inside = [part.saying(c) for part in script for c in unicode.plain(part.text)]
            self.stream.push([token.saying(mark), token.saying("{"), *inside, script[-1].saying("}")])
        elif (tex := unicode.as_tex(token.text)) != token.text:
            self.stream.push([token.saying(part.text) for part in tokenize(tex)])
        else:
            self.emit(token)

    def word(self, token: Token) -> None:
        text = token.text
        spoken = len(text) > 3 and text[1:].islower() and re.search("[aeiou]", text) and text[0] != "d"
        if text in words.CONNECTIVES - {"in", "as", "st", "to", "by"}:
            self.emit(token.saying(rf"\text{{{text}}}"))
        elif text in words.PLAIN_WORDS or (spoken and not re.search("log|exp|ijk|sin|cos", text)):
            self.emit(token.saying(rf"\mathrm{{{text}}}"))
        elif ending := re.fullmatch(r"(.+)(log|exp)|(log|exp)(.)", text):
            cut = len(ending[1] or ending[3])
            self.stream.push([token.part(0, cut), token.part(cut, len(text))])
        else:
            for at in range(len(text)):
                self.emit(token.part(at, at + 1))

    def space(self, _: Token) -> None:
        self.spaced = True

    def wide_space(self, token: Token) -> None:
        self.stream.accept("*")
        self.stream.argument()
        self.emit(token.saying(r"\quad"))

    def drop(self, _: Token) -> None:
        self.stream.accept("*")
        self.stream.argument()

    def unwrap(self, token: Token) -> None:
        if token.text == r"\textcolor":
            self.stream.argument()
        inner = self.stream.argument()
        rows_are_items = token.text == r"\substack"
        self.stream.push([t.saying(",") if rows_are_items and t.text == "\\\\" else t for t in inner])

    def primitive(self, token: Token) -> None:
        self.stream.push([token.saying(part.text) for part in tokenize("\\" + spell(self.stream.argument()))])

    def sized(self, token: Token) -> None:
        following = words.SPELLINGS.get(self.stream.peek(), self.stream.peek())
        opens, closes = token.text == r"\left" or token.text[-1] == "l", token.text.endswith(("right", "r"))
        enclosed = False
        if token.text == r"\left":
            self.lefts.append((following, len(self.out)))
        elif token.text == r"\right" and self.lefts:
            opener, at = self.lefts.pop()
            enclosed = (opener, following) == (".", "|") and self.enclose(at, token)
        if following == "." or following in ANGLES or (following == "|" and (opens or closes)):
            self.stream.argument()
            if enclosed and self.stream.peek() == "_":
                self.emit(self.whole(token, AT_BAR))
            elif following != ".":
                self.emit(self.whole(token, ANGLES.get(following, OPEN_BAR if opens else CLOSE_BAR)))
        elif following:
            self.stream.skip_blanks()
            bracket = self.stream.pop()
            self.stream.push([bracket._replace(start=min(token.start, bracket.start))])

    def enclose(self, at: int, closer: Token) -> bool:
        """Make one group of what `\\left. ... \\right|` holds, if it is on one row."""
        held = self.out[at:]
        if not held or outermost(held, [ROW]):
            return False
        self.out[at:] = [held[0].saying("{"), *held, closer.saying("}")]
        return True

    def shorthand(self, token: Token) -> None:
        self.stream.accept("*")
        opener, closer = SHORTHANDS[token.text]
        self.stream.push([token.saying(opener), *self.stream.argument(), token.saying(closer)])

    def bold(self, token: Token) -> None:
        inner = self.inner(self.stream.argument())
        if len(inner) == 1:
            inner = [self.whole(token, inner[0].text)]
        in_script = 0  # braces still open in a subscript or superscript, whose letters are indices
        for at, part in enumerate(inner):
            if in_script or (at and inner[at - 1].text in ("_", "^")):
                in_script += (part.text == "{") - (part.text == "}")
            elif name := re.fullmatch(r"\\mathrm\{(.)\}|([^\W2-9]|\\\w+)", part.text):
                core = name[1] or name[2]
                if is_name(core) or (core.isdigit() and len(inner) == 1):
                    part = part.saying(rf"\mathbf{{{core}}}")
            self.emit(part)

    def switch(self, token: Token) -> None:
        """`{\\bf x}`: a font for the rest of the group."""
        if token.text == r"\bf" and self.stream.peek() == "{":
            return self.bold(token)
        rest = self.stream.until("}")
        closer = [token.saying("}")] if self.out and self.out[-1].text == "{" else []
        opener = [token.saying(words.SWITCHES[token.text]), token.saying("{")]
        return self.stream.push([*opener, *rest, token.saying("}"), *closer])

    def alphabet(self, token: Token) -> None:
        name = spell(self.inner(self.stream.argument())).removeprefix(r"\mathrm{").rstrip("}")
        self.emit(self.whole(token, f"{words.ALPHABETS[token.text]}{{{name}}}"))

    def upright(self, token: Token) -> None:
        self.stream.accept("*")
        inner = self.stream.argument()
        styling = words.THIN_SPACES | words.UPRIGHT | words.WORDS | words.IGNORED | {"{", "}"}
        text = "".join(t.text for t in inner if t.text not in styling and not t.text.isspace())
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9.-]*", text) and not re.fullmatch("d[a-z]", text):
            self.named(self.whole(token, text))
        else:
            self.stream.push(inner)

    def named(self, token: Token) -> None:
        text = token.text
        if text in words.CONNECTIVES:
            self.emit(token.saying(rf"\text{{{text}}}"))
        elif len(text) == 1 and text not in "dEVPpqTIFcB":
            self.emit(token)
        else:
            self.emit(token.saying(rf"\mathrm{{{text}}}"))

    def prose(self, token: Token) -> None:
        """`\\text{...}`: a name, or words between formulas, perhaps with more math inside."""
        inner = self.stream.argument()
        dollar = next((at for at, part in enumerate(inner) if part.text == "$"), len(inner))
        text = " ".join(re.sub(r"\\[a-zA-Z]+|[{}~\\]", " ", spell(inner[:dollar])).split())
        text = text[2:] if text[:2] == ", " and text[2:] in words.CONNECTIVES else text
        token = self.whole(token, text) if dollar == len(inner) else token.saying(text)
        if len(text) == 1 and text.isalpha() and self.out and inner[0].text.isspace():
            self.emit(token.saying(rf"\text{{{text}}}"))
        elif re.fullmatch(r"[^\W\d][\w.-]*|arg m(ax|in)", text):
            self.named(token.saying(text.replace(" ", "")))
        elif re.fullmatch(r"[\d.,;:%]+", text):
            self.stream.push([token.saying(r"\%" if c == "%" else c) for c in text])
        elif text and re.fullmatch(r"[\w -]+", text) and self.names_a_quantity(text):
            self.emit(token.saying(rf"\mathrm{{{text}}}"))
        elif text:
            self.emit(token.saying(rf"\text{{{text}}}"))
        if dollar < len(inner):
            rest = Stream(inner[dollar + 1 :])
            math = rest.until("$")
            after = [token.saying(r"\text"), token.saying("{"), *reversed(rest.stack), token.saying("}")]
            self.stream.push([*math, *after])

    def names_a_quantity(self, text: str) -> bool:
        last = self.out[-1].text if self.out else ""
        wants_operand = last in words.OPERATORS | words.OPENERS | words.RELATIONS
        is_subject = not last and self.stream.peek() == "="
        return (wants_operand or is_subject) and text.split()[0].lower() not in words.CONNECTIVES

    def stacked(self, token: Token) -> None:
        """`\\overset{note}{=}` and `\\underset{x}{\\max}`."""
        note, base = self.stream.argument(), self.inner(self.stream.argument())
        sign = len(base) == 1 and base[0].text in words.RELATIONS | {r"\implies", r"\iff"}
        if sign and base[0].text == "=" and re.search(r"def\b|triangle|Delta", spell(note)):
            base = [base[0].saying(":=")]
        for part in base:
            self.emit(part)
        if token.text == r"\underset" and base and base[-1].text.endswith(("max}", "min}", "lim}", "{E}")):
            self.stream.push([token.saying("_"), token.saying("{"), *note, token.saying("}")])

    def braced(self, token: Token) -> None:
        """`\\underbrace{a + b}_{note}` is `a + b`."""
        inner = self.stream.argument()
        if self.stream.accept("_") or self.stream.accept("^"):
            note = self.stream.argument()
            if note and note[0].text in words.WORDS | words.UPRIGHT and len(note) == 1:
                self.stream.argument()
        self.stream.push(inner)

    def environment(self, token: Token) -> None:
        name = spell(self.stream.argument()).strip().rstrip("*")
        if token.text == r"\begin" and name in ("array", "alignat", "alignedat", "IEEEeqnarray"):
            self.stream.optional()
            self.stream.argument()
        if name not in words.ALIGNMENTS:
            self.emit(self.whole(token, f"{token.text}{{{name}}}"))

    def row_end(self, token: Token) -> None:
        ahead = spell(reversed(self.stream.stack[-8:]))
        if re.match(r"\[\s*-?[\d.]+\s*(pt|ex|em|mm|cm|in)", ahead):
            self.stream.optional()
        self.emit(token)

    def arrow(self, token: Token) -> None:
        self.stream.optional()
        self.stream.argument()
        self.emit(token.saying("=" if token.text == r"\xlongequal" else r"\to"))


_HANDLED: list[tuple[Callable[[_Tidier, Token], None], frozenset[str] | set[str]]] = [
    (_Tidier.space, words.THIN_SPACES),
    (_Tidier.wide_space, {r"\hspace"}),
    (_Tidier.drop, words.DROPPED_WITH_ARGUMENT),
    (_Tidier.unwrap, words.TRANSPARENT | {r"\textcolor"}),
    (_Tidier.primitive, {r"\primitive"}),
    (_Tidier.sized, words.SIZES),
    (_Tidier.shorthand, set(SHORTHANDS)),
    (_Tidier.bold, words.BOLD),
    (_Tidier.switch, set(words.SWITCHES)),
    (_Tidier.alphabet, set(words.ALPHABETS)),
    (_Tidier.upright, words.UPRIGHT),
    (_Tidier.prose, words.WORDS),
    (_Tidier.stacked, {r"\overset", r"\underset", r"\stackrel"}),
    (_Tidier.braced, {r"\underbrace", r"\overbrace"}),
    (_Tidier.environment, {r"\begin", r"\end"}),
    (_Tidier.row_end, {"\\\\"}),
    (_Tidier.arrow, {r"\xrightarrow", r"\xlongequal"}),
]
HANDLERS = {command: handler for handler, commands in _HANDLED for command in commands}


def _pair_bars(tokens: list[Token]) -> list[Token]:
    """Read `||` as one double bar, except where it closes one absolute value and opens the next."""
    paired: list[Token] = []
    inside = [False]  # for each open bracket, whether a single bar is open in it
    skip = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if skip:
            skip = False
            continue
        if token.text in words.OPENERS:
            inside.append(False)
        elif token.text in words.CLOSERS and len(inside) > 1:
            inside.pop()
        elif following and following.text == token.text and token.text in ("|", OPEN_BAR, CLOSE_BAR):
            if skip := not inside[-1]:
                token = Token(r"\|", token.start, following.end)
            inside[-1] = False
        elif token.text == "|":
            inside[-1] = not inside[-1]
        paired.append(token)
    return paired

"""Find the math in LaTeX, following `\\input` within the project."""

import re
from pathlib import Path

from derive import limits
from derive.documents.feeding import expansion_of
from derive.documents.passages import NEVER_CLOSED, Document, Formula, Prose
from derive.documents.project import Project
from derive.documents.searching import Search, with_plain_spaces
from derive.limits import LimitError
from derive.notation.macros import Expansion, Macros
from derive.notation.tokens import Token, UnreadError, spell, tokenize
from derive.notation.vocabulary import ALIGNMENTS, CASES, MATRICES
from derive.source import Source, SourceError

CLOSING = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
INPUTS = {r"\input", r"\include", r"\subfile"}
PACKAGES = {r"\usepackage", r"\RequirePackage"}
REFERENCES = {r"\label", r"\ref", r"\eqref", r"\cite", r"\citep", r"\includegraphics"}
ARRAYS = MATRICES | CASES
GENERATED = {".bbl", ".pgf", ".tikz", ".pdf_tex", ".eps_tex", ".pdf_t", ".toc", ".ind", ".gls"}
VERBATIM = re.compile(
    r"(?P<kept>\\[\\%]|%.*)|\\(?:url|href)\{[^{}]*\}|\\(?:verb|lstinline)\*?(?P<mark>[!-/:-@[-^`|~]).*?(?P=mark)"
    r"|\\begin\{(?P<name>verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|python)\*?\}|(?P<false>\\iffalse\b)"
)
CLASS = re.compile(r"(?m)^[^%\n]*?\\documentclass")
PREAMBLE = re.compile(r"(?m)^[^%\n]*?\\(?:documentclass|usepackage|begin\{document\})")
BODY = re.compile(r"(?m)^[^%\n]*?(\\begin\{document\})")
STRUCTURE = {
    **dict.fromkeys((r"\chapter", r"\section", r"\subsection"), "\n\n# "),
    **dict.fromkeys((r"\item", r"\par", r"\paragraph", r"\subsubsection"), "\n\n"),
    **{rf"\begin{{{name}}}": "\n\n**Theorem** " for name in ("theorem", "lemma", "proposition", "corollary")},
    r"\begin{proof}": "\n\n**Proof** ",
    r"\end{proof}": " ∎\n\n",
    "~": " ",
    "{": "",
    "}": "",
}


class LatexReader:
    def __init__(self, document: Document, project: Project, macros: Macros) -> None:
        self.document, self.project, self.macros = document, project, macros
        self.words: list[str] = []
        self.folders: list[Path] = []  # where `\input` looks: beside the root file first, as TeX does
        self.open_files: list[Path] = []
        self.in_body = False  # past the preamble, so that a file which is not read may hold steps
        self.optional: set[str] = set()  # files that the document itself can do without
        self.files = self.characters = 0  # read so far

    def read(self, source: Source, path: Path | None) -> None:
        if path:
            self.folders = [path.parent]
            if not CLASS.search(source.text) and (root := self.root_file(path)):
                self.folders.insert(0, root.parent)
                self.learn(root)
            self.open_files = [path.resolve()]
        self.in_body = not PREAMBLE.search(source.text)
        self.scan(source)
        self.flush()

    def learn(self, path: Path) -> None:
        """Take the macros of a file's preamble, and none of its text."""
        text = self.project.read(path)
        body = BODY.search(text)
        preamble = LatexReader(Document(faults=self.document.faults), self.project, self.macros)
        preamble.folders, preamble.open_files = list(self.folders), [path.resolve()]
        preamble.scan(Source(str(path), text[: body.start(1) if body else limits.TEXT_CHARACTERS]))

    def root_file(self, path: Path) -> Path | None:
        """The document, in this folder or one above, that brings this file in."""
        mention = re.compile(rf"\\(input|include|subfile)\{{([^{{}}]*/)?{re.escape(path.stem)}(\.tex)?\}}")
        for folder in filter(self.project.holds, path.resolve().parents):
            for candidate, text in self.project.roots(folder):
                if mention.search(text):
                    return candidate
        return None

    def scan(self, source: Source) -> None:
        self.characters += len(source.text)
        if self.characters > limits.TEXT_CHARACTERS:
            raise SourceError(
                f"the document is longer than the limit of {limits.TEXT_CHARACTERS:,} characters"
            )
        stream = expansion_of(with_plain_spaces(_without_verbatim(source.text)), self.macros)
        while stream:
            token = stream.pop()
            try:
                self.take(source, token, stream)
            except LimitError as error:
                self.document.fault(source, token.start, str(error))
            except UnreadError as error:
                if self.in_body:  # packages do much with braces that only TeX can follow
                    self.document.fault(source, token.start, str(error))

    def take(self, source: Source, token: Token, stream: Expansion) -> None:
        text = token.text
        if text[0] == "%":
            self.comment(source, token)
        elif text in CLOSING:
            self.formula(source, token, CLOSING[text], stream)
        elif text[0] != "\\":
            self.words.append(STRUCTURE.get(text, text))
        elif not stream.step(token):
            self.command(source, token, stream)

    def command(self, source: Source, token: Token, stream: Expansion) -> None:
        text = token.text
        if text in (r"\begin", r"\end"):
            self.environment(source, token, stream)
        elif text in PACKAGES:
            stream.optional()
            for name in spell(stream.argument()).split(","):
                self.bring_in(source, token, name.strip())
        elif text in INPUTS:
            self.bring_in(source, token, spell(self.macros.expand(_file_name(stream))).strip().strip('"'))
        elif text == r"\IfFileExists":
            self.optional.add(spell(stream.argument()).strip().removesuffix(".tex"))
        elif text == r"\ensuremath":
            math = stream.argument()
            stream.push([token.saying(r"\("), *math, token.saying(r"\)")])
        elif text in REFERENCES:
            stream.optional()
            stream.argument()
        else:
            self.words.append(STRUCTURE.get(text, " "))

    def comment(self, source: Source, token: Token) -> None:
        if note := re.match(r"%+\s*derive:", token.text):
            self.flush()
            text = with_plain_spaces(token.text[note.end() :])
            shift = token.start + note.end()
            tokens = [Token(part.text, part.start + shift, part.end + shift) for part in tokenize(text)]
            self.document.annotate(source, token.start, tokens, self.macros)

    def environment(self, source: Source, token: Token, stream: Expansion) -> None:
        name = spell(stream.argument()).strip()
        marker = f"{token.text}{{{name}}}"
        self.in_body |= marker == r"\begin{document}"
        if token.text == r"\begin" and name.rstrip("*") in ALIGNMENTS - {"subequations"}:
            if name.startswith(("alignat", "IEEE")):
                stream.argument()
            self.formula(source, token, rf"\end{{{name}}}", stream)
        elif marker in STRUCTURE:
            self.words.append(STRUCTURE[marker])
        elif marker in self.macros.table:
            stream.call(token, marker)
        else:
            self.words.append("\n\n")

    def formula(self, source: Source, opener: Token, closer: str, stream: Expansion) -> None:
        self.flush()
        math = _Math(stream, closer, opener.end)
        math.read()
        display = opener.text not in ("$", r"\(")
        self.document.passages.append(
            Formula(source, opener.start, math.end, math.tokens, display, math.trouble)
        )

    def bring_in(self, source: Source, token: Token, name: str) -> None:
        is_input = token.text in INPUTS
        self.files += 1
        if self.files > limits.INPUT_FILES:
            raise LimitError(f"the document brings in more than the limit of {limits.INPUT_FILES:,} files")
        endings = (".tex", "") if is_input else (".sty",)
        candidates = (
            folder / (name + ending) for folder in dict.fromkeys(self.folders) for ending in endings
        )
        path = next((path for path in candidates if name and self.project.has(path)), None)
        try:
            if path is None:
                is_spare = Path(name).suffix in GENERATED or name.removesuffix(".tex") in self.optional
                if is_input and self.in_body and not is_spare:  # a package or a preamble holds no steps
                    raise SourceError("was not found, so its steps were not checked")
            elif not self.project.holds(path):
                raise SourceError("lies outside the project, and was not read")
            elif path.resolve() not in self.open_files:
                self.descend(path)
            elif is_input:
                raise SourceError("brings itself in")
        except SourceError as error:
            self.document.fault(source, token.start, f"{name} {error}")

    def descend(self, path: Path) -> None:
        if len(self.open_files) > limits.INPUT_DEPTH:
            raise LimitError(f"\\input is nested deeper than the limit of {limits.INPUT_DEPTH}")
        self.open_files.append(path.resolve())
        self.folders.append(path.parent)
        try:
            self.scan(Source(str(path), self.project.read(path)))
        except SourceError as error:
            raise SourceError(f"was not read: {error}") from error
        finally:
            self.folders.pop()
            self.open_files.pop()

    def flush(self) -> None:
        self.document.passages.append(Prose("".join(self.words)))
        self.words = []


class _Math:
    """One formula, read up to its closer. As in TeX, one that lacks it ends with its paragraph."""

    def __init__(self, stream: Expansion, closer: str, end: int) -> None:
        self.stream, self.closer, self.end = stream, closer, end
        self.tokens: list[Token] = []
        self.trouble = ""
        self.braces = self.arrays = 0  # still open within it; an array may hold blank lines

    def read(self) -> None:
        while self.stream and not self.is_cut_off(self.stream.stack[-1].text):
            try:
                if self.take(self.stream.pop()):
                    return
            except (LimitError, UnreadError) as error:
                self.trouble = self.trouble or str(error)
        self.trouble = self.trouble or NEVER_CLOSED

    def is_cut_off(self, following: str) -> bool:
        return following == r"\[" or (following.count("\n") > 1 and self.arrays <= 0)

    def take(self, token: Token) -> bool:
        """Whether this token closes the formula."""
        if token.text == "$$" and self.closer == "$":  # two inline formulas that touch
            self.stream.push([token.part(1, 2)])
            token = token.part(0, 1)
        self.end = max(self.end, token.end)
        if token.text == r"\end":
            return self.end_environment(token)
        if token.text == self.closer and (self.braces <= 0 or self.closer != "$"):
            return True
        if not self.stream.step(token):
            self.braces += (token.text == "{") - (token.text == "}")
            if token.text == r"\begin":
                self.arrays += any(part.text in ARRAYS for part in self.stream.stack[-3:])
            self.tokens.append(token)
        return False

    def end_environment(self, token: Token) -> bool:
        name = self.stream.argument()
        marker = rf"\end{{{spell(name).strip()}}}"
        self.end = max(self.end, self.stream.reached)
        if marker == self.closer:
            return True
        macro = self.stream.macros.table.get(marker)
        if macro and self.closer in "".join(macro.body):
            self.stream.call(token, marker)
        else:
            self.arrays -= any(part.text in ARRAYS for part in name)
            brace = Token("}", self.end - 1, self.end)
            self.tokens += [token, token.saying("{"), *name, brace]
        return False


def _file_name(stream: Expansion) -> list[Token]:
    """The argument of `\\input`, which needs no braces."""
    stream.skip_blanks()
    if stream.peek() == "{":
        return stream.argument()
    name = []
    while stream and not re.match(r"[\s%}]", stream.stack[-1].text):
        name.append(stream.pop())
    return name


def _without_verbatim(text: str) -> str:
    """The text with all that TeX does not read blanked. Every offset stays where it was."""
    search, parts, done, at = Search(text), [], 0, 0
    while opener := VERBATIM.search(text, at):
        at = opener.end()
        last: re.Match[str] | None = None if opener["kept"] else opener
        if opener["name"]:
            last = search.match(rf"\\end\{{{opener['name']}\*?\}}", at)
        elif opener["false"]:
            last = search.match(r"\\(?:fi|else)\b", at)
        if last:
            parts += [text[done : opener.start()], " " * (last.end() - opener.start())]
            done = at = last.end()
    return "".join(parts) + text[done:]

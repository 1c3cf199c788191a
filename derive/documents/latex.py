"""Find the math in LaTeX, following `\\input` within the project."""

import re
from pathlib import Path

from derive import limits
from derive.documents.passages import Annotation, Document, Formula, Prose
from derive.documents.project import Project
from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import Stream, Token, spell, tokenize
from derive.notation.vocabulary import ALIGNMENTS
from derive.source import Source, SourceError
from derive.verdicts import Fault

CLOSING = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
INPUTS = {r"\input", r"\include", r"\subfile"}
PACKAGES = {r"\usepackage", r"\RequirePackage"}
VERBATIM = re.compile(
    r"\\begin\{(verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|python)\*?\}[\s\S]*?\\end\{\1\*?\}"
    r"|\\(?:verb|lstinline)\*?([^\w\s{])[^\n]*?\2|\\(?:url|href)\{[^}]*\}|\\iffalse\b[\s\S]*?\\(?:fi|else)\b"
)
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
    def __init__(self, project: Project, macros: Macros) -> None:
        self.project, self.macros = project, macros
        self.document = Document()
        self.words: list[str] = []
        self.folders: list[Path] = []  # where `\input` looks: beside the root file first, as TeX does
        self.open_files: list[Path] = []

    def read(self, source: Source, path: Path | None) -> Document:
        if path:
            self.folders = [path.parent]
            self.open_files = [path.resolve()]
            if r"\documentclass" not in source.text and (root := self.root_file(path)):
                self.folders.insert(0, root.parent)
                self.learn(root)
        self.scan(source)
        self.flush()
        return self.document

    def learn(self, path: Path) -> None:
        """Take the macros of a file's preamble, and none of its text."""
        outer = self.document, self.words
        self.document, self.words = Document(faults=self.document.faults), []
        self.scan(Source(str(path), self.project.read(path).partition(r"\begin{document}")[0]))
        self.document, self.words = outer

    def root_file(self, path: Path) -> Path | None:
        """The document, in this folder or one above, that brings this file in."""
        mention = re.compile(rf"\\(input|include|subfile)\{{(.*/)?{re.escape(path.stem)}(\.tex)?\}}")
        for folder in filter(self.project.holds, path.resolve().parents):
            for candidate, text in self.project.roots(folder):
                if mention.search(text):
                    return candidate
        return None

    def scan(self, source: Source) -> None:
        text = VERBATIM.sub(lambda match: " " * len(match[0]), source.text)
        stream = Stream(tokenize(text))
        self.macros.call = (-1, 0)
        while stream:
            token = stream.pop()
            try:
                self.take(source, token, stream)
            except LimitError as error:
                self.fault(source, token, str(error))

    def take(self, source: Source, token: Token, stream: Stream) -> None:
        text = token.text
        if text[0] == "%":
            self.comment(source, token)
        elif text in CLOSING:
            self.formula(source, token, CLOSING[text], stream)
        elif text[0] != "\\":
            self.words.append(STRUCTURE.get(text, text))
        elif self.macros.step(token, stream):
            pass
        elif text in (r"\begin", r"\end"):
            self.environment(source, token, stream)
        elif text in INPUTS or text in PACKAGES:
            stream.optional()
            for name in spell(stream.argument()).split(","):
                self.bring_in(source, token, name.strip())
        elif text == r"\ensuremath":
            stream.push([token.saying("$"), *stream.argument(), token.saying("$")])
        elif text in (r"\label", r"\ref", r"\eqref", r"\cite", r"\citep", r"\includegraphics"):
            stream.optional()
            stream.argument()
        else:
            self.words.append(STRUCTURE.get(text, " "))

    def comment(self, source: Source, token: Token) -> None:
        if note := re.match(r"%+\s*derive:", token.text):
            self.flush()
            call = self.macros.call
            tokens = self.macros.expand(tokenize(source.text, token.start + note.end(), token.end))
            self.macros.call = call
            self.document.passages.append(Annotation(source, token.start, tokens))

    def environment(self, source: Source, token: Token, stream: Stream) -> None:
        name = spell(stream.argument()).strip()
        marker = f"{token.text}{{{name}}}"
        if token.text == r"\begin" and name.rstrip("*") in ALIGNMENTS - {"subequations"}:
            if name.startswith(("alignat", "IEEE")):
                stream.argument()
            self.formula(source, token, rf"\end{{{name}}}", stream)
        elif marker in STRUCTURE:
            self.words.append(STRUCTURE[marker])
        elif marker in self.macros.table:
            self.macros.call_macro(token, self.macros.table[marker], stream)
        else:
            self.words.append("\n\n")

    def formula(self, source: Source, opener: Token, closer: str, stream: Stream) -> None:
        self.flush()
        tokens: list[Token] = []
        trouble, depth, end = "the formula is never closed", 0, opener.end
        limit = ""
        while stream:
            token = stream.pop()
            end = token.end
            if token.text == "$$" and closer == "$":  # two inline formulas that touch
                stream.push([Token("$", token.start + 1, token.end)])
                token = token.saying("$")
            if token.text == r"\end":
                name = stream.argument()
                marker = rf"\end{{{spell(name).strip()}}}"
                if marker == closer:
                    trouble, end = "", name[-1].end + 1
                    break
                if marker in self.macros.table and closer in "".join(self.macros.table[marker].body):
                    self.macros.call_macro(token, self.macros.table[marker], stream)
                else:
                    tokens += [token, token.saying("{"), *name, token.saying("}")]
                continue
            if token.text == closer and (depth <= 0 or closer != "$"):
                trouble = ""
                break
            if token.text.isspace() and token.text.count("\n") > 1 and closer == "$":
                break
            try:
                if self.macros.step(token, stream):
                    continue
            except LimitError as error:
                limit = str(error)
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        display = opener.text not in ("$", r"\(")
        self.document.passages.append(Formula(source, opener.start, end, tokens, display, limit or trouble))

    def bring_in(self, source: Source, token: Token, name: str) -> None:
        endings = (".sty",) if token.text in PACKAGES else (".tex", "")
        candidates = (folder / (name + ending) for folder in self.folders for ending in endings)
        path = next((path for path in candidates if name and self.project.has(path)), None)
        if path is None:  # a package of the TeX installation, or a file that is generated
            return
        if not self.project.holds(path):
            self.fault(source, token, f"{name} lies outside the project, and was not read")
        elif path.resolve() in self.open_files:
            if token.text in INPUTS:
                self.fault(source, token, f"{name} brings itself in")
        elif len(self.open_files) > limits.INPUT_DEPTH:
            self.fault(source, token, f"\\input is nested deeper than the limit of {limits.INPUT_DEPTH}")
        else:
            self.open_files.append(path.resolve())
            self.folders.append(path.parent)
            try:
                self.scan(Source(str(path), self.project.read(path)))
            except SourceError as error:
                self.fault(source, token, f"{name}: {error}")
            self.macros.call = (-1, 0)
            self.folders.pop()
            self.open_files.pop()

    def fault(self, source: Source, token: Token, message: str) -> None:
        self.document.faults.append(Fault(source.name, f"line {source.position(token.start)[0]}: {message}"))

    def flush(self) -> None:
        self.document.passages.append(Prose("".join(self.words)))
        self.words = []

"""The prose of a LaTeX file as Markdown: its headings, lists, emphasis and theorems."""

import re
from collections.abc import Iterator

from derive import limits
from derive.notation.tokens import Stream, Token, spell, tokenize

# What each command's one argument stands between.
AROUND = {
    **dict.fromkeys((r"\title", r"\part", r"\chapter", r"\section"), ("\n\n# ", "\n\n")),
    **dict.fromkeys((r"\subsection", r"\frametitle"), ("\n\n## ", "\n\n")),
    **dict.fromkeys((r"\subsubsection", r"\paragraph"), ("\n\n### ", "\n\n")),
    **dict.fromkeys((r"\emph", r"\textit", r"\textsl"), ("*", "*")),
    r"\textbf": ("**", "**"),
    r"\caption": ("\n\n", "\n\n"),
    **dict.fromkeys((r"\footnote", r"\eqref"), (" (", ")")),
    **dict.fromkeys((r"\cite", r"\citep", r"\citet", r"\ref", r"\cref"), ("\\[", "\\]")),
    **dict.fromkeys((r"\input", r"\include", r"\subfile", r"\includegraphics"), ("\n\n\\[", "\\]\n\n")),
}
# How many arguments go unseen with each command.
UNSEEN = {
    **dict.fromkeys((r"\label", r"\index", r"\vspace", r"\hspace", r"\color", r"\textcolor", r"\href"), 1),
    **dict.fromkeys((r"\usepackage", r"\documentclass", r"\bibliography", r"\bibliographystyle"), 1),
    **dict.fromkeys((r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareMathOperator"), 2),
    **dict.fromkeys((r"\setlength", r"\setcounter", r"\newtheorem", r"\let"), 2),
}
SILENT = "maketitle noindent centering newpage clearpage pause hline hfill vfill medskip bigskip smallskip"
SILENT += (
    " small footnotesize large Large normalsize bf it em rm tableofcontents text textrm texttt textsc mbox"
)
SYMBOLS = {f"\\{name}": "" for name in SILENT.split()}
SYMBOLS |= {"{": "", "}": "", "~": "\u00a0", "\\\\": "\n\n", r"\par": "\n\n", r"\item": "\n\n• "}
SYMBOLS |= {r"\ldots": "…", r"\dots": "…", r"\,": " ", r"\;": " ", r"\quad": " ", r"\LaTeX": "LaTeX"}
NAMED = {"theorem", "lemma", "proposition", "corollary", "definition", "example", "remark", "proof"}
NAMED |= {"abstract", "exercise", "problem", "solution"}
UNCOMMENTED = r"(?m)^[^%\n]*?"
VERBATIM = re.compile(
    r"\\begin\{(verbatim|Verbatim|lstlisting|minted|tikzpicture)\*?\}([\s\S]*?)\\end\{\1\*?\}"
)


def as_markdown(latex: str) -> str:
    if begins := re.search(UNCOMMENTED + r"\\begin\{document\}", latex):
        title = re.search(UNCOMMENTED + r"(\\title\{.*\})", latex[: begins.start()])
        latex = (title[1] if title else "") + latex[begins.end() :]
    parts = VERBATIM.split(latex)
    prose = ["".join(_pieces(tokenize(part))) for part in parts[::3]]
    code = ["\n\n" + re.sub(r"(?m)^", "    ", part) + "\n\n" for part in parts[2::3]]
    return "".join(re.sub(r"(?m)^[ \t]+", "", a) + b for a, b in zip(prose, [*code, ""], strict=True))


def _pieces(tokens: list[Token], depth: int = 0) -> Iterator[str]:
    stream = Stream(tokens)
    while stream:
        text = stream.pop().text
        if text in AROUND and depth < limits.NESTING:
            stream.accept("*")
            stream.optional()
            inner = " ".join("".join(_pieces(stream.argument(), depth + 1)).split())
            yield AROUND[text][0] + inner + AROUND[text][1]
        elif text in UNSEEN:
            stream.accept("*")
            for _ in range(UNSEEN[text]):
                while stream.optional() is not None:
                    pass
                stream.argument()
        elif text == r"\def":
            stream.until("{")
            stream.until("}")
        elif text in (r"\begin", r"\end"):
            name = spell(stream.argument()).strip("* ")
            yield f"\n\n**{name.title()}.** " if text == r"\begin" and name in NAMED else "\n\n"
        elif text[0] == "%":
            if stream and stream.stack[-1].text.count("\n") == 1:  # a comment takes its line's end with it
                stream.pop()
        else:
            yield SYMBOLS[text] if text in SYMBOLS else _literal(text)


def _literal(text: str) -> str:
    r"""`\%` is a per cent sign, and a command that is not known is shown as written."""
    if text[0] == "\\":
        return f"`{text}` " if text[1:].isalpha() else _literal(text[1:]) if text[1:] else "\\\\"
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)

"""Fuzz one of the readers with atheris, and go on after a crash.

    pip install atheris
    python tests/fuzz/run.py {tokenizer,expander,parser} FOLDER -max_total_time=600

FOLDER keeps the corpus, and under `crashes` the shortest input for each line that raised.
Later arguments go to libFuzzer.
"""

import re
import sys
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["derive"]):
    from targets import TARGETS

ROOT = Path(__file__).parents[2]
# Mutation seldom spells a command, so the fuzzer is given every word that the readers' source names.
WORD = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]{2,}(?:\{\w+\})?")
MARKS = [
    "$$",
    "```",
    "<!--",
    "-->",
    "derive:",
    "\\\\",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "#1",
    "_{",
    "^{",
    "}{",
    "\\|",
]
# A byte that is no UTF-8 stands for one of these, so that a single mutation adds a whole construct.
PHRASES = r"""
    \frac \frac{ \frac{d}{dx} \frac{\partial}{\partial{x}} \sum \sum_{ \sum_{i=1}^n \prod \prod_i \int
    \,dx \partial \nabla \lim_{ \to \max \arg\min_{ \log \sqrt \binom \hat \mathbf{ \mathbb{E} \mathrm{Var}
    \text{ \dots ,\dots, +\dots+ x_1 x_n \left \right \left. \right| \mid \| \{ \} \langle \rangle \in
    \cup \over \infty \top \begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix} \\ {} () _{ ^{ p( $$
    \int_0^1 \le \sim \def\a \newcommand{\a}[1] \a
""".split()
FOR_BYTES = {0xDC80 + byte: PHRASES[byte % len(PHRASES)] + " " for byte in range(128)}


def prepare(folder: Path) -> None:
    for part in ("corpus", "crashes"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    notes = (ROOT / "tests/checker/twins.txt").read_text(encoding="utf-8")
    seeds = [*notes.split("\n---\n"), *re.findall(r"\$+([^$]+)\$", notes)]
    for table in (ROOT / "tests/readers").glob("*.py"):
        seeds += re.findall(r'r"([^"]+)"', table.read_text(encoding="utf-8"))
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed{number}").write_text(seed, encoding="utf-8")
    files = [
        path for package in ("notation", "documents") for path in (ROOT / "derive" / package).glob("*.py")
    ]
    words = {*MARKS, *(word for path in files for word in WORD.findall(path.read_text(encoding="utf-8")))}
    entries = ['"' + word.replace("\\", "\\\\") + '"' for word in sorted(words)]
    (folder / "words").write_text("\n".join(entries), encoding="utf-8")


def main() -> None:
    target, folder = TARGETS[sys.argv[1]], Path(sys.argv[2])
    prepare(folder)

    def attempt(data: bytes) -> None:
        text = data.decode(errors="surrogateescape").translate(FOR_BYTES)
        try:
            target(text)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            crash = folder / "crashes" / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if not crash.exists() or len(text.encode()) < crash.stat().st_size:
                crash.write_bytes(text.encode())

    options = [
        f"-dict={folder / 'words'}",
        "-max_len=400",
        "-timeout=20",
        f"-artifact_prefix={folder}/crashes/",
    ]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *options, *sys.argv[3:]], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

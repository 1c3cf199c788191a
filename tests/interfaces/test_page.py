"""`--format html`, as text and in a browser."""

import re
import shutil
from html.parser import HTMLParser

import pytest

from derive.reports.html.tex_prose import as_markdown
from derive.reports.mathml import mathml

NOTES = r"""---
title: Notes
---
# Squares

An *opening* paragraph with no steps.

Let $f(x) = x^2$. Then

$$\begin{aligned} f(x+1) - f(x) &= (x+1)^2 - x^2 \\ &= 2x + 1 \end{aligned}$$

- A slip: $(u+v)^2 = u^2 + 3uv + v^2$.

| wide | table |
|---|---|
| $\left|t\right|^2 = t^2$ | x |

$$a_1 + LONG$$

$$z + 1 = w
""".replace("LONG", " + ".join(f"a_{{{k}}}" for k in range(2, 60)))
HOSTILE = r"""<script>window.hit = 1</script> <img src=x onerror="window.hit = 1"> </style></title>

[link](javascript:window.hit=1) ![picture](http://127.0.0.1:9/x.png)
[$1 + 1 = 2$](http://127.0.0.1:9/"$2 + 2 = 4$ "$3 + 3 = 6$")

$\text{<img src=x onerror=window.hit=1>} + 1 = 2$ $\operatorname{<b>} = \href{javascript:1}{y}$
$1 + 1 = 3 % </details><b>
$ $\color{red" onclick="1}{x}$ PRIVATE

```{note} <b>
$2 + 3 = 5$
```
""".replace("PRIVATE", "\ue0000\ue001 $\\text{\ue0020}$")


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def marks_and_cards(page):
    found = Tags(page).found
    marks = [(tag, int(attributes["data-step"])) for tag, attributes in found if "data-step" in attributes]
    return marks, sorted(
        int(attributes["id"].removeprefix("step-")) for tag, attributes in found if tag == "details"
    )


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    programs = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(programs, None) or pytest.skip("needs Chromium")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser, cli, write):
    """Open a document's report offline. It must ask for nothing else, and raise no error."""
    troubles = []

    def visit(text, **options):
        write("a.md", text)
        address = write("a.html", cli("check", "a.md", "--format", "html").out).absolute().as_uri()
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: request.url == address or troubles.append(request.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.set_default_timeout(15_000)
        page.goto(address)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert troubles == []


def test_a_step_opens_from_its_mark(visit):
    page = visit(NOTES)
    slip = page.locator(".card.refuted")
    assert {"Read as", "Repair", "Counterexample", "Both sides"} <= set(slip.locator("dt").all_inner_texts())
    assert slip.locator("svg polyline").count() == 2
    assert slip.locator("ins").inner_text() == "2"
    step = page.locator("#step-1")
    assert not step.is_visible()
    page.click('[data-step="1"]')
    assert step.locator("dt:text('Premises') + dd math").is_visible()
    page.press('[data-step="1"]', "Enter")
    assert not step.is_visible()
    shapes = page.eval_on_selector_all(
        ".mark", "all => all.map(mark => [mark.classList[1], mark.textContent])"
    )
    assert len({verdict for verdict, _ in shapes}) == len({shape for _, shape in shapes}) >= 4


def test_filtering_and_moving(visit):
    page = visit(NOTES)

    def shown():
        return page.eval_on_selector_all(".card:visible", "all => all.map(card => card.classList[1])")

    assert shown() == ["refuted", "unread"]
    page.uncheck("[name=unread]")
    page.check("[name=given]")
    assert shown() == ["given", "refuted"]
    page.check("[name=only]")
    assert (page.is_visible("text=opening"), page.is_visible("text=A slip")) == (False, True)
    page.click("#next")
    page.keyboard.press("n")
    assert page.locator(".card.current.refuted").count() == 1
    page.click("#previous")
    assert page.locator(".card.current.given").count() == 1


@pytest.mark.parametrize("width", [360, 1400])
def test_math_is_typeset_and_the_page_never_scrolls_sideways(visit, width):
    page = visit(
        NOTES.replace("$$z + 1 = w", r"$$\left( \frac{\frac{1}{2}}{\frac{3}{4}} \right)$$"),
        viewport={"width": width, "height": 800},
    )
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == [
        "loaded"
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    fraction = page.locator(".display").last
    bracket, digit = (fraction.locator(tag).first.bounding_box() for tag in ("mo", "mn"))
    assert bracket["height"] > 3 * digit["height"]


def test_a_hostile_document_runs_nothing(visit):
    page = visit(HOSTILE)
    assert page.evaluate("window.hit") is None
    assert "<script>window.hit = 1</script>" in page.inner_text("main")


def test_text_stays_text_and_no_step_is_lost(cli, write, steps):
    write("a&'.md", HOSTILE)
    page = cli("check", "a&'.md", "<img src=x>.md", "--format", "html").out
    found = Tags(page).found
    assert [tag for tag, _ in found if tag in ("script", "img", "style")] == ["style", "script"]
    assert not [name for _, attributes in found for name in attributes if name.startswith("on")]
    assert all(attributes["href"].startswith("http") for _, attributes in found if "href" in attributes)
    marks, cards = marks_and_cards(page)
    assert sorted(number for _, number in marks) == cards == list(range(len(steps("a&'.md"))))


def test_latex_inputs_macros_and_notebooks(cli, write, notebook):
    preamble = r"\documentclass{book}\newcommand{\same}[2]{#1 = #2}" + "\n%\\begin{document}\\end{document}\n"
    write(
        "main.tex",
        preamble + r"\begin{document}\section{Sums} \emph{Now} $\same{1+1}{2}$ \input{one}",
    )
    write("one.tex", r"\begin{eqnarray} 2+2 &=& 4 \label{a} \\ &\leq& 5 \end{eqnarray} $y := 1$")
    write("z.ipynb", notebook("$3 + 3 = 6$"))
    page = cli("check", ".", "--format", "html", "-j1").out
    assert marks_and_cards(page) == ([("mtext", number) for number in range(5)], list(range(5)))
    assert re.findall("<header><b>(.*?)</b>", page) == ["main.tex", "one.tex", "z.ipynb"]
    assert all(part in page for part in ("<h1>Sums</h1>", "<em>Now</em>", "cell 2"))
    assert "documentclass" not in page


@pytest.mark.parametrize(
    "latex",
    [
        r"\begin{equation}\label{a}\begin{split} a &= b \\[2pt] &= c \end{split}\tag{3}\end{equation}",
        r"a \overset{\eqref{eq:R^2_a}}{=} b \nonumber",
        r"a &= b \\ &= c",
        r"\begin{alignat}{2} a &= b \end{alignat}",
        r"\sum_{\substack{i \\ j}} \text{if $x_1 > 0$ & y_2} % note",
        r"\begin{smallmatrix} a & b \end{smallmatrix} \mathds{1}",
    ],
)
def test_what_only_latex_knows_is_typeset(latex):
    assert mathml(latex, display=True, lenient=False).startswith("<math")


@pytest.mark.parametrize("latex", ["{" * 50_000, r"\frac{", r"\left(", "\ud800"])
def test_what_cannot_be_typeset_is_no_error(latex):
    assert mathml(latex) is None


@pytest.mark.parametrize(
    ("latex", "markdown"),
    [
        (r"\textbf{50\% *of*} it % comment", r"**50\% \*of\*** it"),
        (r"\begin{proof} See \ref{a}.\label{b}", r"**Proof.**  See \[a\]\."),
        (r"\unknown{word}", r"`\unknown` word"),
        ("\\begin{verbatim}\\textbf{a}\\end{verbatim}", r"\textbf{a}"),
    ],
)
def test_latex_prose(latex, markdown):
    assert as_markdown(latex).strip() == markdown

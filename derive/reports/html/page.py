"""Put the page together: the filter, the files in order, and the style, script and font."""

import os
from base64 import b64encode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from derive.checking.single import Job
from derive.documents.formats import cells, format_of, read_document
from derive.documents.passages import Formula
from derive.reports.html import prose
from derive.reports.html.cards import badge, card
from derive.reports.html.formulas import Numbered, typeset
from derive.reports.html.markup import text
from derive.reports.html.tex_prose import as_markdown
from derive.reports.wording import MEANINGS, counted
from derive.source import Source, SourceError
from derive.verdicts import Report, Verdict

Place = tuple[str, int | None]  # a file's real path, and a cell
FIRST_SHOWN = (Verdict.REFUTED, Verdict.OPEN, Verdict.UNREAD)
ASSETS = Path(__file__).parent
FONT = "STIXTwoMath.woff2"  # few Linux systems have a font that can stretch brackets
FONT_CREDIT = (
    "Mathematics is set in STIX Two Math, © The STIX Fonts Project Authors (SIL Open Font License 1.1)."
)


def as_html(report: Report, jobs: Sequence[Job]) -> str:
    """`jobs` are the documents whose steps the report holds."""
    script, style = ((ASSETS / name).read_text("utf-8") for name in ("page.js", "page.css"))
    style = style.replace(FONT, f"data:font/woff2;base64,{_base64((ASSETS / FONT).read_bytes())}")
    # Whatever a document holds, the browser runs our one script and fetches nothing.
    policy = f"default-src 'none'; script-src 'sha256-{_base64(sha256(script.encode()).digest())}'; "
    policy += "style-src 'unsafe-inline'; font-src data:; base-uri 'none'; form-action 'none'"
    articles = list(_articles(report, jobs))
    title = text(jobs[0].name if len(jobs) == 1 else counted(len(jobs), "document"))
    faults = "".join(f"<p class=fault><b>Not checked:</b> {text(str(fault))}</p>" for fault in report.faults)
    contents = "".join(f'<li><a href="#file-{n}">{heading}</a>' for n, (heading, _) in enumerate(articles))
    body = "".join(
        f'<article id="file-{number}"><header>{heading}</header>\n{content}</article>\n'
        for number, (heading, content) in enumerate(articles)
    )
    return (
        f'<!doctype html>\n<html><head><meta charset="utf-8"><title>derive: {title}</title>\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>{style}</style></head>\n<body>{_toolbar(report)}\n<main>{faults}"
        f"{f'<ul class=contents>{contents}</ul>' if len(articles) > 1 else ''}\n{body}</main>\n"
        f"<footer>{_legend()}<p>{FONT_CREDIT}</p></footer>\n<script>{script}</script></body></html>\n"
    )


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


def _toolbar(report: Report) -> str:
    counts = report.summary
    boxes = "".join(
        f'<label title="{MEANINGS[v]}"><input type=checkbox name={v}{" checked" * (v in FIRST_SHOWN)}>'
        f"{counts[v]} {badge(v)}</label>"
        for v in (*FIRST_SHOWN, Verdict.PROVED, Verdict.CONFIRMED, Verdict.GIVEN)
    )
    return (
        f'<nav aria-label="Filter by verdict"><b>{counted(counts["steps"], "step")}</b>{boxes}'
        "<label><input type=checkbox name=only>hide the rest</label>"
        "<span class=moves>"
        '<button id=previous title="Previous step (p)" aria-label="Previous step">↑</button>'
        '<button id=next title="Next step (n)" aria-label="Next step">↓</button></span></nav>'
    )


def _legend() -> str:
    return "<dl>" + "".join(f"<dt>{badge(v)}</dt><dd>{MEANINGS[v]}</dd>" for v in Verdict) + "</dl>"


def _articles(report: Report, jobs: Sequence[Job]) -> Iterator[tuple[str, str]]:
    """The heading and the content of each file, once, though several documents may bring it in."""
    real = cache(os.path.realpath)
    steps: dict[Place, list[Numbered]] = defaultdict(list)
    for number, step in enumerate(report.steps):
        steps[real(step.file), step.cell].append((number, step))
    shown: dict[str, dict[int | None, tuple[Source, list[Formula], bool]]] = {}
    for job in jobs:
        for source, formulas, is_latex in _sources(job):
            shown.setdefault(real(source.name), {}).setdefault(source.cell, (source, formulas, is_latex))
    for path, parts in shown.items():
        own = [steps.pop((path, cell), []) for cell in parts]
        content = "".join(_content(*part, found) for part, found in zip(parts.values(), own, strict=True))
        name = next(iter(parts.values()))[0].name
        yield _heading(name, [numbered for found in own for numbered in found]), content
    for found in steps.values():  # of a file that has gone since it was checked
        yield _heading(found[0][1].file, found), "".join(card(*numbered) for numbered in found)


def _heading(name: str, steps: Sequence[Numbered]) -> str:
    counts = Report(tuple(step for _, step in steps)).summary
    troubles = "".join(f" {counts[verdict]} {badge(verdict)}" for verdict in FIRST_SHOWN if counts[verdict])
    return f"<b>{text(name)}</b> <span class=place>{counted(counts['steps'], 'step')}</span>{troubles}"


def _sources(job: Job) -> Iterator[tuple[Source, list[Formula], bool]]:
    """A document's text or cells, then each file with formulas that it brings in."""
    format = job.format or format_of(job.text, job.path)
    with suppress(SourceError):  # the report has it as a fault
        own = cells(job.text, job.name) if format == "notebook" else [Source(job.name, job.text)]
        found = {(source.name, source.cell): (source, list[Formula]()) for source in own}
        for passage in read_document(job.text, job.name, format, job.project, job.path).passages:
            if isinstance(passage, Formula):
                source = passage.source
                found.setdefault((source.name, source.cell), (source, []))[1].append(passage)
        yield from ((source, formulas, format == "latex") for source, formulas in found.values())


def _content(source: Source, formulas: list[Formula], is_latex: bool, steps: list[Numbered]) -> str:
    # A file that is brought in twice gives each formula twice.
    formulas = sorted({(f.start, f.end): f for f in formulas}.values(), key=lambda formula: formula.start)
    starts = [source.position(formula.start) for formula in formulas]
    within: dict[int, list[Numbered]] = defaultdict(list)
    for number, step in steps:
        within[bisect_right(starts, (step.line, step.column)) - 1].append((number, step))
    pieces, fillings, done = [], [], 0
    for at, formula in enumerate(formulas):
        pieces += [prose.without_slots(source.text[done : formula.start]), prose.slot(at)]
        cards = "".join(card(*numbered) for numbered in within[at])
        fillings.append(prose.Filling(typeset(formula, within[at]), cards, formula.display))
        done = max(done, formula.end)
    written = "".join(pieces) + prose.without_slots(source.text[done:])
    label = f"<div class='block cell'>cell {source.cell}</div>" if source.cell else ""
    strays = "".join(card(*numbered) for numbered in within[-1])
    return label + strays + prose.render(as_markdown(written) if is_latex else written, fillings)

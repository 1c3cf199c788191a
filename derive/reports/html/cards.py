"""A step as a row that opens to its reading, its premises, its counterexample and its repair."""

import re

from derive.reports.html.markup import math, quoting, text
from derive.reports.html.plot import plot
from derive.reports.wording import MARKS, assignments
from derive.verdicts import Counterexample, Repair, Step, Verdict


def card(number: int, step: Step) -> str:
    example = step.counterexample or step.example
    rows = {
        "Read as": _wide(math(step.reading)) if step.reading else "",
        "Source": "" if step.reading else _wide(f"<code>{text(step.excerpt)}</code>"),
        "Repair": _repair(step.repair) if step.repair else "",
        "Counterexample" if step.counterexample else "Instance": _instance(example) if example else "",
        "Both sides": plot(step.curve) if step.curve else "",
        "Premises": "".join(map(_premise, step.premises)),
        "Assuming": "; ".join(map(quoting, step.assumes)),
        "Symbols": "; ".join(f"{math(symbol)} {text(kind)}" for symbol, kind in step.symbols.items()),
        "To settle it": f"annotate <code>{text(step.suggestion)}</code>" if step.suggestion else "",
    }
    body = "".join(f"<dt>{title}</dt><dd>{content}</dd>" for title, content in rows.items() if content)
    is_open = step.verdict is Verdict.REFUTED and not step.known
    place = f"cell {step.cell}, " * bool(step.cell) + f"{step.line}:{step.column}"
    return (
        f'<details class="card {step.verdict}" id="step-{number}"{" open" * is_open}>'
        f"<summary>{badge(step.verdict)} <span class=place>{place}</span> {quoting(step.reason)}"
        f"{' (in the baseline)' * step.known}</summary><dl>{body}</dl></details>"
    )


def badge(verdict: Verdict) -> str:
    return f'<span class="badge {verdict}"><span aria-hidden=true>{MARKS[verdict]}</span> {verdict}</span>'


def _wide(content: str) -> str:
    return f"<div class=wide>{content}</div>"


def _premise(premise: str) -> str:
    place, _, statement = premise.partition(": ")
    return _wide(f"<span class=place>{text(place)}</span> {math(statement)}")


def _repair(repair: Repair) -> str:
    edit = repair.edit
    change = f"<div><del>{text(edit.old)}</del> → <ins>{text(edit.new)}</ins></div>" if edit else ""
    parts = re.split(r"`([^`]*)`", repair.description)
    return _wide("".join(math(part) if at % 2 else text(part) for at, part in enumerate(parts))) + change


def _instance(example: Counterexample) -> str:
    values = assignments(example, math, text)
    sides = f"left side <b>{text(example.left)}</b>, right side <b>{text(example.right)}</b>"
    return f"<div>{', '.join(values)}</div><div>{sides}</div>"

"""The two worst faults: a wrong step passed, and a valid one refuted."""

import random
import re
from pathlib import Path

import pytest

from derive import Verdict, check_text


def lines(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("note", lines("never_passed.txt"))
def test_a_wrong_step_does_not_pass(note):
    assert not check_text(note, "markdown").steps[-1].verdict.passed


@pytest.mark.parametrize("note", lines("never_refuted.txt"))
def test_a_valid_step_is_not_refuted(note):
    verdicts = [step.verdict for step in check_text(note, "markdown").steps]
    assert verdicts
    assert Verdict.REFUTED not in verdicts


@pytest.mark.parametrize("note", lines("always_passed.txt"))
def test_a_valid_step_passes_far_off_too(note):
    assert check_text(note, "markdown").steps[-1].verdict.passed


MISFITS = r"""\mathbf{x} \mathbf{A} \infty 0 \sqrt{-1} 2^{2^{35}} e^{-e^{100}} E[X] p(x) f(x) (1,2) n i n_i
\sum_ix_i \mathcal{N}(\mathbf{x};0,\mathbf{A}) \int_0^1xdx \frac{d}{dx}x^2 \mathbb{1}[x>0] \|x\|""".split()


@pytest.mark.parametrize("seed", range(100))
def test_a_step_with_parts_that_make_no_sense_gets_a_verdict(seed):
    draw = random.Random(seed)
    note = draw.choice(lines("always_passed.txt") + lines("never_refuted.txt"))
    for _ in range(2):
        letters = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z](?![a-zA-Z])|\d").finditer(note, note.index("$"))
        at = draw.choice(list(letters)).start()
        note = f"{note[:at]}{{{draw.choice(MISFITS)}}}{note[at + 1 :]}"
    report = check_text(note, "markdown")
    assert report.steps
    assert not report.faults


def test_a_bare_name_keeps_its_argument_to_the_end_of_the_section():
    between = " ".join(f"${k} + 1 = {k + 1}$." for k in range(30))
    note = rf"Let $Z(t) = t^2$. {between} Then $$\frac{{d}}{{dt}} (t Z) + 1 = Z + 1$$"
    assert check_text(note, "markdown").steps[-1].verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    ("subject", "claim"), [("X", "E[X] = b"), (r"x \mid y", r"p(x \mid y) = e^{-x / b} / b")]
)
def test_a_pass_names_the_form_of_the_law_that_it_assumes(subject, claim):
    step = check_text(rf"Let ${subject} \sim \mathrm{{Exp}}(b)$. Then $${claim}$$", "markdown").steps[-1]
    assert step.verdict.passed
    assert "b is the scale" in step.assumes

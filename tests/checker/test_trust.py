"""The two worst faults: a wrong step passed, and a valid one refuted."""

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

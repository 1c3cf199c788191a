import re
from pathlib import Path

import pytest

from derive import Verdict, check_text

NOTES = Path(__file__).with_name("twins.txt").read_text(encoding="utf-8").split("\n---\n")[1:]
CHOICE = re.compile("«(.*?)¦(.*?)»")
TWINS = [note for note in NOTES if CHOICE.search(note)]


def title(note):
    return note[:40]


def verdicts(note, text, mark):
    line = note[: note.index(mark)].count("\n") + 1
    return [step.verdict for step in check_text(text, "markdown").steps if step.line == line]


@pytest.mark.parametrize("note", NOTES, ids=title)
def test_a_valid_note_is_verified_and_raises_no_alarm(note):
    text = CHOICE.sub(r"\1", note).replace("✓", "")
    assert not check_text(text, "markdown").refuted
    for mark in set("«✓") & set(note):
        assert verdicts(note, text, mark)[-1].passed


@pytest.mark.parametrize("note", TWINS, ids=title)
def test_its_broken_twin_is_refuted(note):
    assert Verdict.REFUTED in verdicts(note, CHOICE.sub(r"\2", note), "«")

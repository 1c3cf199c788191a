"""The readers alone, without the rest of the checker."""

import pytest

from derive.notation.cursor import Reading
from derive.notation.lexicon import survey
from derive.notation.parser import parse
from derive.notation.tidy import tidy
from derive.notation.tokens import tokenize


@pytest.fixture(scope="session")
def read():
    """Parse one side. `page` is the math on its page, `bare` the letters that its statement uses alone."""

    def term(text, *flips, page="", bare=""):
        lexicon = survey([tidy(tokenize(page))])
        return parse(tidy(tokenize(text)), Reading(lexicon, frozenset(flips), frozenset(bare.split())))

    return term

"""Limits on input and on work. They count size, never time, so a verdict is the same on every machine."""

FILE_BYTES = 20_000_000  # a long book is under 5 MB; notebooks carry their pictures
TEXT_CHARACTERS = 4_000_000  # of one document, with all that it brings in; a notebook's outputs do not count
INPUT_DEPTH = 20  # files that `\input` one another
INPUT_FILES = 1_000  # files that one document brings in, each counted as often as it is
MACRO_TOKENS = 20_000  # tokens that one use of a macro may add
EXPANDED_TOKENS = 2_000_000  # tokens that all the macros of a document may expand to
FORMULA_TOKENS = 20_000  # a full page of aligned rows has about 3,000
NESTING = 40  # brackets within brackets
REREADINGS = 20  # times that the parser may go over a side to settle what its operators reach
NUMBER_DIGITS = 1_000  # digits of one written number
SUM_TERMS = 20_000  # terms of one sum or product
MAGNITUDE_BITS = 1 << 40  # binary exponent of any value
EVALUATIONS = 150_000  # operations for one value
STEP_WORK = 30_000  # operations in favour of one step, and as many again against it
FINISHING_WORK = 40_000  # operations to finish with a step that has held in its first instances
CLAIMED_SHARES = 10  # times as much work for a step that an annotation marks as a claim
TERM_SIZE = 2_500  # nodes of a side once its definitions are put in
TERM_HEIGHT = 100  # and operators within one another, which Python must recurse through


class LimitError(Exception):
    """Input went past a stated limit. The message names it."""

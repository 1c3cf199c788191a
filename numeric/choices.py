"""The names that options accept, apart from the code that uses them so that `--help` loads none of it."""

METHODS = ("exact", "greedy")
PENALTIES = ("auto", "schwarz", "per-segment", "listing")
LOSSES = ("logistic", "exponential")
LEARNERS = ("stump", "rbf")
ALGORITHMS = ("newton", "line-search")

"""What English prose says about the math beside it. Other languages match nothing, and so do no harm."""

import re
from typing import NamedTuple


def cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


DENIED = cue(
    r"(not(?! only)|never|neither|nor|no longer)( (?!(and|but|so|as|since|because)\b)[\w.-]+(?<!\w\w\.)){1,3}"
    r"|non-(?!negative|zero|random)[\w.]+( (semi-?)?definite)?"
)


def affirmed(prose: str) -> str:
    """Prose without what it denies: "not symmetric" is no cue for symmetry."""
    return DENIED.sub("", prose)


class Noun(NamedTuple):
    """Words that describe a symbol, as in "the covariance matrix S" or "x is a positive number"."""

    pattern: re.Pattern[str]
    rank: int | None = None
    domain: str = ""
    role: str = ""  # random, constant, function or row


NOUNS = (
    Noun(cue(r"positive[- ]semi-? ?definite"), 2, "psd"),
    Noun(cue(r"positive[- ]definite|(covariance|precision|kernel|gram) matri"), 2, "spd"),
    Noun(cue(r"covariances?$"), None, "spd"),
    Noun(cue(r"(?<!skew-)symmetric|hessian"), None, "symmetric"),
    Noun(cue(r"diagonal matri"), 2, "diagonal"),
    Noun(cue(r"rotation matri"), 2, "rotation"),
    Noun(cue(r"ortho(gonal|normal) matri"), 2, "orthogonal"),
    Noun(cue(r"one-hot"), None, "one-hot"),
    Noun(cue(r"unit(-length|-norm)? vector"), 1, "normalised"),
    Noun(cue(r"matri(x|ces)"), 2),
    Noun(cue(r"row vectors?"), 1, role="row"),
    Noun(cue(r"vectors?\b"), 1),
    Noun(cue(r"scalars?\b|real numbers?"), 0),
    Noun(cue(r"probabilit(y|ies)$"), None, "unit"),
    Noun(cue(r"binary|indicator"), None, "binary"),
    Noun(cue(r"positive(?! (semi|definite|class|label|example))"), None, "positive"),
    Noun(cue(r"non-?negative"), None, "nonnegative"),
    Noun(cue(r"(variances?|standard deviations?|precisions?|rate|temperature|bandwidth)$"), None, "positive"),
    Noun(cue(r"real\b|non-?zero|signed"), None, "real"),
    Noun(cue(r"random|estimator|noise"), role="random"),
    Noun(cue(r"constants?\b|fixed|deterministic|non-?random"), role="constant"),
)
# Said of a capital, these need no word "matrix".
OF_MATRICES = (
    Noun(cue(r"orthonormal columns|ortho(gonal|normal)\b(?! to)"), 2, "orthogonal"),
    Noun(cue(r"diagonal\b(?! (entr|elem))"), 2, "diagonal"),
)
# Where a description of a symbol ends, going outwards from the symbol.
PHRASE_BOUNDS = frozenset(
    "of with for in on to from by at and or that which where when if is are be let then as than over "
    "into between given whose has have so such".split()
)

DEFINES = cue(r"let\b|defin|denot|where\b|called|instead|set(ting)?\b|choose|introduc|know|recall")
REBINDS = cue(
    r"instead|afresh|redefin|now (let|take|define|consider|suppose)|let\b|another|alternativ|example"
)
# The relation is put forward as a condition, a goal or a guess, and not as a consequence.
SUPPOSES = cue(
    r"assum|suppos|if\b|iff\b|unless|whether|(?<!, )such that|subject to|s\.t\.|satisf(?!ies $)|requir"
    r"|constrain|condition\b|solv|roots of|root of $|solutions? (of|to)|equat(e|ing)|want|wish|seek|impos"
    r"|(need|must|should)s?\b(?! (the|an?)\b)|when(?: ⟦|\W*$)|(where|at which|for which),? $"
    r"|(points?|value) (with|where)|whenever|provided|hypothes[ie]s (that|is)|guess|tempt|might|would"
    r"|e\.g\.|vanish|to (be )?zero"
)
DISOWNS = cue(
    r"(common|classic|frequent|typical|is an?) (\w+ )?(mistake|error)\b|mistake (is )?to|fallacy"
    r"|misconception|pitfall"
    r"|(is|are|be|s) (\w+ )?(false|wrong|incorrect|invalid|erroneous)\b(?! (posit|negat|alarm))"
    r"|not (true|hold|valid|correct|the case|right)|n't hold|counter-?example|disprove|contradiction|absurd"
    r"|true or false|(wrong|incorrect|erroneous|mistaken)ly (\w+ )?(assum|writ|conclud|think|believ|claim)"
    r"|(wrong|incorrect|false) (formula|answer|identity|step|claim|rule|statement|derivation)|temp(ted|ting)"
)
MOMENT = re.compile(
    r"(?:(zero)[- ]mean|mean (?:of )?(zero)|(mean|expectation|variance|standard deviation) ⟦(\d+)⟧)"
)
CONCLUDES = cue(
    r"thus|hence|therefore|so\b|gives?\b|yields?|obtain|get\b|becomes?|follows|implies|finally|leads? to"
    r"|simplif|rearrang|substitut|plug|we have|we find|arrive|reduces?|results? in|rewrit"
    r"|can (also )?(write|express)|in (matrix|vector) (form|notation)|equivalently|compactly"
    r"|can be (\w+ )?(written|developed|expressed)|, such that|(with|using|since) ⟦[^.]*⟧, *$"
)
APPROXIMATES = cue(
    r"approximat|taylor|first[- ]order|second[- ]order|neglect|roughly|asymptotic|for (large|small)"
)
DROPS_CONSTANTS = cue(
    r"up to (an? |some )?(\w+ )?constant|(ignor|dropp?|omitt?|discard|neglect|absorb|remov)\w*\b[^.]{0,50}"
    r"(constant|(terms|factors) (that|which|not|indep))|additive (constant|term)"
)
CONSTANT = cue(r"constant|not (depend|involve)|independent of|free of")
STATIONARY = cue(
    r"to (be |equal )?zero|vanish|maximum[- ]likelihood|MLE|maximi[sz]|minimi[sz]|optim|least[- ]squares"
    r"|stationary|first[- ]order condition|critical point"
)
AT_ZERO = cue(r"zero|stationary|solv|setting")
NONZERO = cue(r"non-?zero|not zero|unless|distinct|non-?trivial|non-?degenerate|non-?constant")
LEAST_SQUARES = cue(r"least[- ]squares|OLS\b|maximum[- ]likelihood estimate of the mean")
PROVIDES = re.compile(r"(?i)\b(if|for|when|with|where|assum\w+|provided|since)\b[^⟧]*$|⟧ and $")
CASE = re.compile(r"(?i)\b(?:if|when) ⟦(\d+)⟧")
DENSITY = cue(r"density|pdf|mass function")
IMPLIED_SUMS = cue(r"einstein|summation convention|sum\w* over repeated")
INDEX = re.compile(r"\b(?:position|index|entry|coordinate|slot) ⟦(\d+)⟧|⟦(\d+)⟧-?th\b")
DISCRETE = cue(r"discrete|integer[- ]valued|poisson|binomial|geometric distribution")
MATRICES = cue("matrices")
GROWS = cue(r"large|grows|infinity|asymptotic|stirling|many")
SUBJECT = re.compile(
    r"(?:function of|depends? on|dependent on|dependence on|involv\w+|respect to|independent of|constant in"
    r"|proportional in|contain\w*)(?:\s+[\w-]+){0,3}?\s*⟦(\d+)⟧"
)
NEW_CLAUSE = re.compile(r"\b(?:then|so that|hence|thus|therefore|gives|yields|we get|we obtain)\b|⟧,")
WHERE = cue(r"where\b|with\b|denot|defin")
EXPLAINS = re.compile(r"\W*(?:Here|Where|where|In this|Note that)\b")
THEOREM = re.compile(r"\*\*(?:Theorem|Lemma|Proposition|Corollary|Claim)\b")
PROOF = re.compile(r"(?:\*\*?|_)Proof\b")
CONDITION = re.compile(
    r"\b(?:if|iff|when|whenever|for|case|unless|at)(?: [a-z]+){0,2},? (?:⟦\d+⟧ (?:and|or) )*$",
    re.IGNORECASE,
)
CONDITION_WORDS = frozenset(
    {"if", "for", "when", "whenever", "iff", r"\forall", r"\impliedby", "s.t.", "st", "given"}
)

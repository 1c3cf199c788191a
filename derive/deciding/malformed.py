"""Faults that show in the form of a side, whatever values its symbols take."""

from derive.notation.lexicon import Lexicon
from derive.terms.printing import latex
from derive.terms.tree import BLANK, Term, family

NOUNS = {"sum": "sum", "prod": "product"}


def misbound(side: Term, others: list[Term], lexicon: Lexicon) -> str:
    """A sum whose index is its own limit, or whose terms carry another index that nothing binds."""
    elsewhere = frozenset().union(*(other.free for other in others))
    for binder in side.find("sum", "prod"):
        body, index, low, high = binder.args
        if index.args or index.op != "sym":
            continue
        noun = NOUNS[binder.op]
        if high is index and index.name in side.free and index.name not in elsewhere:
            return f"the {noun} runs over {index.name} up to {index.name} itself"
        if family(index.name) in body.kin or any(
            index.name in name for name in body.free if len(name) > 2 and "_" in name
        ):
            continue
        subscripts = [i for s in body.find("sym") for top in s.args for i in top.find("sym") if not i.args]
        loose = [i for i in subscripts if i.name in side.free and i.name not in elsewhere]
        loose = [i for i in loose if i.name not in high.free or (i is high and low is not BLANK)]
        if loose and others and (loose[0].name not in lexicon.sizes or loose[0] is high):
            return f"the {noun} runs over {index.name}, but its terms are indexed by {latex(loose[0])}"
    return ""

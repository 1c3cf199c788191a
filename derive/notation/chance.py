"""The notation of probability: P(A | B), expectations, variances and indicators."""

from typing import TYPE_CHECKING

from derive.notation import names
from derive.notation import vocabulary as words
from derive.notation.brackets import outermost, split, split_given, texts, unbraced
from derive.notation.cursor import joint
from derive.notation.tokens import Token, UnreadError, spell
from derive.terms.tree import Term, div, fn, integer, is_capital, letter, prob, stem

if TYPE_CHECKING:
    from derive.notation.parser import Parser

BRACKETS = ("(", "[", r"\{")
Scripts = tuple[list[Token], list[Token]]


def operator(p: Parser) -> Term | None:
    """The probability, moment or indicator that starts here, if one does."""
    text, start = p.peek(), p.at
    if text in p.reading.lexicon.values:
        return None
    if found := indicator(p):
        return found
    if text in words.EXPECTATIONS or text in words.MOMENTS or text in words.PROBABILITIES:
        p.next()
        scripts = p.scripts()
        bracket = p.peek() in BRACKETS
        if text in words.PROBABILITIES:
            found = _probability(p, text, scripts) if bracket else None
        elif bracket or (len(text) > 1 and not p.at_end() and text != r"\mathbf{E}"):
            found = _moment(p, text, scripts)
    if found is None:
        p.at = start
    return found


def indicator(p: Parser) -> Term | None:
    if p.peek() not in words.INDICATORS or p.peek(1) not in (*BRACKETS, "_"):
        return None
    start = p.at
    p.next()
    inner = unbraced(p.argument()) if p.accept("_") else p.group() if p.at in p.pairs else []
    if inner and inner[0].text in BRACKETS and not outermost(inner, words.RELATIONS):
        inner = inner[1:-1]
    if outermost(inner, words.RELATIONS):
        return Term("indicator", (p.condition(inner),))
    p.at = start
    return None


def _moment(p: Parser, text: str, scripts: Scripts) -> Term:
    start = p.at
    bracketed = p.peek() in BRACKETS
    subject, given = split_given(p.group()) if bracketed else ([], [])
    # E(X - m)^2 is often the expectation of the square, and E[X]^2 never is.
    continues = bracketed and p.texts[start] == "(" and p.peek() in ("^", "(") and outermost(subject, "+-")
    if not bracketed or (continues and not p.reading.flipped("reach of an expectation")):
        p.at = start
        arguments, given = [p.product()], []
    else:
        arguments = p.terms(subject)
    conditions = [c.args[0] if c.op == "rel" else c for c in p.terms(given)] if given else []
    if text in words.EXPECTATIONS:
        if bracketed and p.peek() == "_" and "(" in p.texts[p.at : p.at + 4]:
            scripts = p.scripts()
        return expectation(p, arguments, scripts, conditions)
    if not 1 <= len(arguments) <= 2:
        raise p.unread("a variance or covariance takes one or two arguments")
    term = fn("covariance", *arguments) if len(arguments) == 2 else fn("variance", *arguments)
    term = Term("given", (term, *conditions)) if conditions else term
    return names.raised(p, term, scripts[1])


def expectation(
    p: Parser, arguments: list[Term], scripts: Scripts, conditions: list[Term] | None = None
) -> Term:
    if len(arguments) != 1:
        raise p.unread("an expectation takes one argument")
    below, above = scripts
    term = Term("expect", (arguments[0], *(conditions or ())))
    if below and not conditions:
        term = _under(p, arguments[0], unbraced(below)) or term
    return names.raised(p, term, above)


def _under(p: Parser, body: Term, below: list[Token]) -> Term | None:
    """The expectation under a distribution that the subscript names: q(z), z ~ q, or q."""
    *variable, law = split(below, [r"\sim"])
    try:
        density = p.term(law)
        subject = p.term(variable[0]) if variable else None
    except UnreadError:
        return None
    if density.op == "prob" and len(density.args[0].args) == 1:
        subject = subject or density.args[0].args[0].args[0]
    elif density.op == "call" and (symbols := [s for s in body.find("sym") if s.name not in density.free]):
        subject = subject or symbols[0]
        density = density.with_args((density.args[0], subject, *density.args[1:]))
    elif density.op == "sym" and (name := words.PROBABILITIES.get(letter(density.name))):
        used = [t for t in body.find("prob") if len(t.args[0].args) == 1]
        model = next((t for t in used if t.name == name), None)
        if not (subject or model) and density.name == "q" and "prob" in body.ops:
            model = _page_density(p, body)
            used = [model] if model else used
        subject = subject or ((model or used[0]).args[0].args[0].args[0] if used else None)
        if subject is None or subject.op != "sym":
            return None
        density = model or prob(name, [event(subject)])
    else:
        return None
    return Term("under", (body, subject, density)) if subject.op == "sym" else None


def _page_density(p: Parser, body: Term) -> Term | None:
    """The q(z) or q(z | x) that the page first writes, if it is about a variable of this body."""
    asked, given = (p.terms(part) for part in split_given(p.reading.lexicon.arguments.get("q", [])))
    if len(asked) != 1 or asked[0].name not in body.free:
        return None
    return prob("q", map(event, asked), map(event, given))


def _probability(p: Parser, text: str, scripts: Scripts) -> Term | None:
    below, above = scripts
    inside = p.inside()
    targets, conditions = split_given(inside)
    targets, *parameters = split(targets, ";")
    is_plain = not conditions and not parameters and not outermost(inside, {",", *words.RELATIONS})
    if not targets or texts(above) in (["T"], [r"\top"]) or (is_plain and _is_factor(p, text, above)):
        return None
    p.group()
    if "(" in texts(below) or "^" in texts(below):
        raise p.unread("this subscript of a probability is not understood")
    asked = p.terms(targets)
    conditions, *more = split(conditions, ";")
    listed = [term for part in (*parameters, *more) if part for term in p.terms(part)]
    if listed and _are_plain(listed) and p.reading.flipped("parameters"):
        listed = []
    given = [*(p.terms(conditions) if conditions else ()), *listed]
    asked, given = ([link for t in part for link in _links(t)] for part in (asked, given))
    if any(_is_set(p, term) for term in asked):
        return div(_chance(asked + given), _chance(given)) if given else _chance(asked)
    name = words.PROBABILITIES[text]
    subscript = p.terms(below) if below and texts(below)[0] in words.GREEK | {r"\mathbf{\theta}"} else []
    given += [term for term in subscript if term.op == "sym"]
    if below and not subscript and not (len(below) == 1 and is_capital(below[0].text)):
        name += f"_{{{spell(below)}}}"
    is_power = texts(above)[:1] and texts(above)[0].isdigit()
    name += f"^{{{spell(above)}}}" if above and not is_power else ""
    lists = (Term("list", tuple(map(event, asked))), Term("list", tuple(map(event, given))))
    return names.raised(p, Term("prob", lists, name), above if is_power else [])


def _are_plain(parameters: list[Term]) -> bool:
    """Whether they name no particular value, as an estimate or the theta_0 of a hypothesis does."""
    names = [parameter.name for parameter in parameters]
    return all(
        term.op == "sym"
        and stem(term.name) == letter(term.name)
        and (not term.args or names.count(term.name) > 1)
        for term in parameters
    )


def _is_factor(p: Parser, text: str, above: list[Token]) -> bool:
    """Whether this p or P is a number or a matrix that multiplies the bracket after it."""
    inside = p.inside()
    if text in ("p", "q", "P", r"\mathbf{P}") and (outermost(inside, "+-") or p.tokens[p.at].spaced):
        return True  # p(1 - p)
    is_matrix = text == "P" and len(inside) > 1  # P(Px)
    return text in p.reading.bare and (is_matrix or bool(above) or (p.peek() != "(" and len(text) == 1))


def _chance(conditions: list[Term]) -> Term:
    return Term("expect", (Term("indicator", (joint(conditions),)),))


def _links(term: Term) -> tuple[Term, ...]:
    is_joint = term.op == "and" and all(part.op == "rel" and part.name == "=" for part in term.args)
    return term.args if is_joint else (term,)


def _is_set(p: Parser, term: Term) -> bool:
    if term.op == "rel":
        return term.name != "=" or term.args[0].op != "sym"
    is_named_set = term.op == "sym" and p.reading.events and is_capital(term.name)
    return term.op in ("and", "or", "not") or is_named_set


def event(term: Term) -> Term:
    """That a variable takes a value. In p(x) the letter names both, and a hat marks another value of it."""
    if term.op == "each":
        return term.with_args((event(term.args[0]), *term.args[1:]))
    variable, value = term.args if term.op == "rel" and term.name == "=" else (term, term)
    if variable.op != "sym":
        return Term("event", (term,), "")
    core = letter(variable.name)
    marks = variable.name[len(variable.name.split("^")[0]) :] if "^{*}" in variable.name else ""
    label = variable.name.partition("_")[2] if "hat" not in variable.name and integer(value) is None else ""
    name = core.lower() + (f"_{label}" if 0 < len(label) < 5 else "") + (marks if core.isalpha() else "")
    return Term("event", (value, *variable.args), name)

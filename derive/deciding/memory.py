"""What the page has said so far, filed so that a step can find the statements that bear on it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from derive.deciding.claims import atoms, names_in
from derive.notation.vocabulary import DEFINING, ORDERINGS
from derive.reading import rules, standard
from derive.reading.isolating import isolated
from derive.reading.page import Link, Page
from derive.reading.rules import Rule, is_quantity, key, parts_by_key
from derive.terms import binding, tree
from derive.terms.printing import latex
from derive.terms.tree import BLANK, ONE, Term, family, fn, integer, is_bold, letter, sym

DEFINITION_REACH = 25  # links after which a letter may have been taken for something else
RECENT = 5  # statements about one name that stay in play
KEPT = 160  # entries under one name, so that a long page costs no more for each step than a short one


class Entry(NamedTuple):
    rule: Rule
    cost: float  # how far it is from a plain definition of its pattern


@dataclass(frozen=True)
class Constraint:
    """An equation or inequality between compound sides, which later steps may follow from."""

    left: Term
    sign: str
    right: Term
    origin: Link

    @property
    def premise(self) -> Term:
        return (
            tree.sub(self.left, self.right)
            if self.sign == "="
            else tree.rel(self.sign, self.left, self.right)
        )


def is_value(term: Term) -> bool:
    return not term.free and "prob" not in term.ops


def _may_overlap(a: Term, b: Term) -> bool:
    """The weights of layer 1 are not those of layer 2."""
    numbers = {symbol.args[0] for symbol in (a, b) if symbol.args and symbol.args[0].op == "num"}
    return key(a) == key(b) and len(numbers) < 2


def _omitted(part: Term, pattern: Term) -> list[Term]:
    """The arguments that a name leaves out: Z may be the page's Z(t), and J(w) its J(w, b)."""
    parameters, shown = (term.args[1:] if term.op == "call" else () for term in (pattern, part))
    is_shortened = len(shown) < len(parameters) and (part.args[0] if shown else part) is pattern.args[0]
    return [name for p in parameters if is_shortened and p not in shown for name in names_in(p)]


class Memory:
    def __init__(self, page: Page, independent: bool, binary: Mapping[str, set[Term]] | None = None) -> None:
        self.page, self.independent = page, independent
        self.binary = binary or {}  # the variables to which the page gives just two values, with those
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.cases: dict[tuple[Term, Term], dict[Term, Term]] = {}
        self.means: dict[Term, Term] = {}
        self.solutions: set[Link] = set()  # equations that hold at one point, and not identically
        self.has_assumptions = False  # by annotation
        self.constraints: list[Constraint] = []
        self.definitions: dict[str, Rule] = {}  # the latest that was given for each name

    def about(self, term: Term) -> list[Rule]:
        """The statements whose subject is this very quantity, latest first."""
        found = (entry.rule for entry in reversed(self.entries.get(key(term), ())) if entry.cost < 1)
        return [rule for rule in found if rule.origin and rule.instance(term) is not None]

    def latest_definition(self, name: str) -> Rule | None:
        rules = (entry.rule for entry in reversed(self.entries.get(name, ())) if entry.cost == 0)
        return next(
            (rule for rule in rules if rule.pattern.op == "sym" and rule.body.op != "sym" and rule.body.free),
            None,
        )

    def candidates(self, *terms: Term) -> list[Entry]:
        names = dict.fromkeys(chain(*map(parts_by_key, terms)))
        return [entry for name in names if name in self.entries for entry in self.recent(name)]

    def recent(self, name: str) -> list[Entry]:
        return self.entries[name][:-41:-1]

    def forget(self, subject: Term) -> None:
        """A name is bound anew, so what was said about it no longer holds."""
        name, stale = key(subject), {rule.origin for rule in self.about(subject)}

        def mentions(term: Term) -> bool:
            return name in parts_by_key(term)

        def is_stale(rule: Rule) -> bool:
            is_compound = rule.pattern.op not in ("sym", "call", "prob") and key(rule.pattern) != name
            return rule.origin in stale or (is_compound and mentions(rule.pattern))

        for found in self.entries.values():
            found[:] = [entry for entry in found if not is_stale(entry.rule)]
        self.constraints = [c for c in self.constraints if not (mentions(c.left) or mentions(c.right))]

    def depends(self, part: Term, variable: Term, link: Link, is_far: bool = False, depth: int = 6) -> bool:
        """Whether the definition of a name leads to a variable. One from far back may no longer hold."""
        rule = self.definitions.get(key(part))
        if rule is None or rule.origin is None or not depth or key(part) == key(variable):
            return False
        distance = link.number - rule.origin.number
        is_in_section = rule.origin.setting.section == link.setting.section
        is_near = (is_in_section and distance <= DEFINITION_REACH) or (
            is_far and distance <= 3 * DEFINITION_REACH
        )
        unshown = _omitted(part, rule.pattern) if is_in_section or is_near else []
        unshown += [name for name in names_in(rule.body) if is_near and key(name) not in rule.pattern.kin]
        return any(
            _may_overlap(inner, variable) or self.depends(inner, variable, link, is_far, depth - 1)
            for inner in unshown
        )

    def file(self, pattern: Term, body: Term, origin: Link | None, cost: float, note: str = "") -> None:
        if pattern in body.walk() or pattern.op == "num" or (pattern.op == "sym" and body is tree.CONSTANT):
            return
        indices = self._general_indices(pattern, body, origin)
        rule = Rule(pattern, body, origin, note, indices, splits=self.independent)
        variants = [(rule, cost)]
        if pattern.op in ("sym", "call", "prob"):
            is_array = is_bold(pattern.name) or pattern.op != "sym"
            variants.append((replace(rule, loose=True), cost + (0.1 if is_array else 0.4)))
        filed = self.entries[key(pattern)]
        filed[:] = [*filed, *(Entry(*variant) for variant in reversed(variants))][-KEPT:]

    def _general_indices(self, pattern: Term, body: Term, origin: Link | None) -> frozenset[str]:
        """x_t = x_{t-1} + c holds for every t, but a_n = a_0 + n is about one n, and y_j = 1 about one j."""
        if pattern.op == "sym" and is_value(body) and not (origin and origin.setting.formula.display):
            return frozenset()
        if origin and pattern is origin.right.term and pattern.op == body.op == "sym" and not body.args:
            return frozenset()  # A = e_i names one of them
        subscripts = (i for part in pattern.find("sym", "event") for i in part.args[part.op == "event" :])
        limits = {total.args[3].name for total in body.find("sum", "prod")}
        lexicon = self.page.lexicon
        counted = lexicon.counters | (rules.INDEX_LETTERS - lexicon.sizes) | limits
        if pattern.op == "sym" and family(pattern.name) in body.kin:  # a recurrence
            counted |= rules.INDEX_LETTERS
        return frozenset(
            i.name for i in subscripts if i.op == "sym" and not i.args and i.name.rstrip("'") in counted
        )

    def learn(self, link: Link, is_given: bool, is_identity: bool) -> None:
        left, right, head, sign = link.left.term, link.right.term, link.head.term, link.sign.text
        if right is None:
            return
        self.has_assumptions |= link.number < 0
        if sign == r"\sim":
            self._law(head or left, right, link)
        signs = set()
        earlier: Link | None = link
        while earlier:
            signs.add("=" if earlier.sign.text in DEFINING else earlier.sign.text)
            earlier = earlier.previous
        if head and signs == {"="}:
            self._join_cases(head, right, link)
        if head and link.previous:
            self._relation(head, signs, right, link, False)
        if left and not is_identity:
            self._relation(left, {"=" if sign in DEFINING else sign}, right, link, is_given)

    def _join_cases(self, head: Term, value: Term, link: Link) -> None:
        """What is said for t = 1 and for t = 0 together says what holds for any t."""
        condition = (
            link.case
            and link.case.left.term
            and link.case.right.term
            and tree.rel("=", link.case.left.term, link.case.right.term)
        )
        fixed = (
            [event for event in head.find("event") if integer(event.args[0]) is not None]
            if head.op == "prob"
            else []
        )
        if not condition and len(fixed) == 1 and fixed[0].name:
            variable = sym(fixed[0].name, *fixed[0].args[1:])
            condition = tree.rel("=", variable, fixed[0].args[0])
            head = binding.replace(head, fixed[0], fixed[0].with_args((variable, *variable.args)))
        if condition:
            known = self.cases.setdefault((head, condition.args[0]), {})
            known[condition] = value
            if len(known) > 1:
                self.file(
                    head, Term("cases", tuple(part for c, v in known.items() for part in (v, c))), link, 0.2
                )

    def _relation(self, left: Term, signs: set[str], right: Term, link: Link, is_given: bool) -> None:
        others = signs - {"="}
        if not others:
            self._equation(left, right, link, is_given)
        elif others == {r"\propto"} and is_quantity(left):
            self.file(left, tree.mul(sym(f"c#{link.number}"), right), link, 0.3)
        elif others <= ORDERINGS and (others <= {"<", r"\le"} or others <= {">", r"\ge"}):
            is_bound = any(a.op == "sym" and is_value(b) for a, b in ((left, right), (right, left)))
            if not (is_bound and is_given):
                self.constraints.append(Constraint(left, min(others), right, link))

    def _equation(self, left: Term, right: Term, link: Link, is_given: bool) -> None:
        if left.op == right.op == "list" and len(left.args) == len(right.args):
            for a, b in zip(left.args, right.args, strict=True):
                self._equation(a, b, link, is_given)
            return
        if right.op in ("list", "set") and (
            "each" in right.ops
            and left.op == "sym"
            and (
                left.kin & right.kin
                or right.args[0].op != "each"
                or right.args[0].args[0] is right.args[0].args[1]
            )
        ):
            return  # i = 1, ..., n and y = (y_1, ..., y_n) declare, and do not define
        self.file(left, right, link, 0 if is_quantity(left) else 1)
        if is_given and left.op in ("sym", "call") and self.entries.get(key(left)) and right.free:
            self.definitions[key(left)] = self.entries[key(left)][-1].rule
        # A slope that comes out as `a` does not say what `a` is.
        is_result = left.op == "derivative" and right.op == "sym" and not is_given
        if is_quantity(right) and not is_result:
            self.file(right, left, link, 0.9 if is_quantity(left) else 0.6)
        if link.case:
            return
        if left.op == "prob" and len(left.args[0].args) == 1 and "prob" not in right.ops:
            asked = left.args[0].args[0]
            for value in (
                self.binary.get(asked.name, set()) - {*asked.args[:1]} if is_value(asked.args[0]) else ()
            ):
                other = binding.replace(left, asked, asked.with_args((value, *asked.args[1:])))
                self.file(other, tree.sub(ONE, right), link, 0.5, f"{asked.name} takes two values")
        if not is_quantity(left) or (left.op in ("derivative", "at") and is_value(right)):
            self.constraints.append(Constraint(left, "=", right, link))
        for side, other in ((left, right), (right, left)):
            if not is_quantity(side) and len(atoms(side)) <= 3:
                for quantity, value in isolated(side, other):
                    if side is left or quantity.op != "sym":
                        self.file(
                            quantity, value, link, 0.5 if side is left and len(atoms(side)) == 1 else 1.5
                        )
        if left.op == "expect" and len(left.args) == 1 and left.args[0].op == "sym":
            self.moments(left.args[0], right, None, link)
            self.means[left.args[0]] = right
        is_spread = left.name == "variance" and integer(right) != 0
        if is_spread and left.args[0] in self.means and left.args[0] not in right.walk():
            self.moments(left.args[0], self.means[left.args[0]], right, link)

    def _law(self, subject: Term | None, right: Term, link: Link) -> None:
        laws, parameters = standard.law_of(right)
        laws = [law for law in laws if law.form and self._is_called(law.form, parameters[-1], link)] or laws
        notes = {
            law: f"{latex(parameters[-1])} is the {law.form}" if law.form and laws[1:] else "" for law in laws
        }
        if subject is not None and subject.op == "prob":  # x | y ~ ...
            event = subject.args[0].args[0]
            for law in (law for law in reversed(laws) if law.density and event.op == "event"):
                self.file(subject, law.given(law.density, parameters, event.args[0]), link, 1, notes[law])
        if subject is None or subject.op != "sym":
            return
        x = sym(subject.name.lower() if len(subject.name) == 1 else subject.name, *subject.args)
        for law in reversed(laws):
            note = notes[law]
            if law.density:
                density = law.given(law.density, parameters, x)
                event = Term("event", (x, *x.args), letter(x.name).lower())
                self.file(tree.prob(link.law_name, [event]), density, link, 1, note)
                self.file(Term("call", (sym(f"f_{{{subject.name}}}"), x)), density, link, 1, note)
            if ".." in law.support or "--" in law.support:
                rule = Rule(subject, Term("list", parameters), link, note, splits=self.independent, law=law)
                self.entries[key(subject)].append(Entry(rule, 1.2))
            if law.mean:
                mean, variance = (law.given(text, parameters) for text in (law.mean, law.variance))
                self.moments(subject, mean, variance, link, "Normal" in law.names, note)
            if law.support == "count":
                index = sym("j")
                total = Term("sum", (sym(subject.name, *subject.args, index), index, BLANK, BLANK))
                self.constraints.append(Constraint(total, "=", parameters[0], link))

    def _is_called(self, noun: str, parameter: Term, link: Link) -> bool:
        leads = (s.lead for s in self.page.named_in(link.setting.sentence) if s.subjects == [parameter])
        return any(re.search(rf"(?<!inverse.)\b{noun}( parameter)? $", lead) for lead in leads)

    def moments(
        self,
        x: Term,
        mean: Term | None,
        variance: Term | None,
        link: Link | None,
        normal: bool = False,
        note: str = "",
    ) -> None:
        """A variable with a known mean and variance is that mean plus scaled noise."""
        note = note if link else f"{x.name} has the moments that the text gives"
        if mean:
            self.file(Term("expect", (x,)), mean, link, 1, note)
        if variance:
            self.file(fn("variance", x), variance, link, 1, note)
        if variance and (self.independent or not x.args):
            noise = sym(x.name + ("#gauss" if normal else "#noise"), *x.args)
            centre = mean or sym(x.name.lower() + "#mean", *x.args)
            self.file(x, tree.add(centre, Term("scatter", (variance, noise))), link, 1.1, note)
        elif mean:
            raw = sym(x.name + "#raw", *x.args)
            self.file(x, tree.add(raw, tree.neg(Term("expect", (raw,))), mean), link, 1.3, note)


def is_special_case(rule: Rule) -> bool:
    """`t = 0` or `A = I`: true of one case, and not of the symbol wherever it appears."""
    body = rule.body
    if rule.pattern.name == "variance":
        return integer(body) == 0
    return rule.pattern.op == "sym" and (is_value(body) or body.name in ("identity", *rules.INDEX_LETTERS))


def is_degenerate(rule: Rule) -> bool:
    return is_special_case(rule) and (
        integer(rule.body) in (0, 1, -1) or not is_value(rule.body) or "identity" in rule.body.ops
    )

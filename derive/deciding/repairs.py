"""Find the one small change under which a failing step holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.deciding.claims import Claim, Trial, idle_derivatives, strangers
from derive.deciding.compare import Result, agree
from derive.deciding.edits import Change, Vocabulary, changes
from derive.deciding.trials import test
from derive.terms.tree import Term, family
from derive.worlds.problem import plain
from derive.worlds.values import UndefinedError

FULL_TESTS = 25  # changes that are given a whole test, for one step
LARGEST_SIDE = 400
REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}


@dataclass(frozen=True)
class Mend:
    change: Change
    side: int  # 0 for the left, 1 for the right, 2 for the sign
    trial: Trial


def _vocabulary(trial: Trial) -> Vocabulary:
    claim = trial.claim
    symbols = list(
        dict.fromkeys(
            s for side in (*claim.sides, *claim.terms) for s in side.find("sym") if "#" not in s.name
        )
    )
    indices = [index for symbol in symbols for index in symbol.args if index.op == "sym"]
    binders = [part for side in claim.terms for part in side.find("sum", "prod")]
    indices += [binder.args[1] for binder in binders]
    sizes = [binder.args[3] for binder in binders if binder.args[3].op == "sym"]
    world = trial.outcome.world
    sizes += [symbol for symbol in symbols if world and symbol.name in world.shapes.sizes]
    heads = {call.args[0] for side in (*claim.sides, *claim.terms) for call in side.find("call")}
    values = {
        s.name + str(s.args if "num" in s.ops else len(s.args)): s
        for s in symbols
        if s not in indices and s not in heads
    }
    has_arrays = world is None or any(world.shapes.ranks.values())
    return Vocabulary(
        tuple(values.values())[:10], tuple(dict.fromkeys(indices)), tuple(dict.fromkeys(sizes)), has_arrays
    )


def _candidates(trial: Trial) -> Iterator[tuple[Change, int, Claim]]:
    claim, offered = trial.claim, _vocabulary(trial)
    odd = strangers(claim)
    found = []
    for side in (1, 0):
        written = claim.sides[side]
        for change, new in changes(written, offered) if written.size < LARGEST_SIDE else ():
            if (
                change.kind == "symbol"
                and change.new
                and odd
                and not any(
                    family(t.name) == n.split("_")[0] or family(t.name) == n
                    for t in (change.old, change.new)
                    for n in odd
                )
            ):
                continue
            if claim.sign in REVERSED and (change.kind not in ("number", "exponent", "size") or side == 0):
                continue  # nearly any change to one side can make an inequality true
            found.append((change, side, new))
    # The right side is the one that was worked out, and the slightest change is the likeliest.
    found.sort(
        key=lambda item: (
            not item[0].is_telling,
            -item[1],
            abs(item[2].size - claim.sides[item[1]].size),
            item[0].kind != "order",
        )
    )
    for change, side, new in found:
        yield change, side, claim.restated(*((new, claim.sides[1]) if side == 0 else (claim.sides[0], new)))


def mends(trial: Trial) -> Iterator[Mend]:
    claim, world = trial.claim, trial.outcome.world
    if claim.sign in REVERSED:
        turned = test(replace(claim, sign=REVERSED[claim.sign]))
        if turned.outcome.holds:
            yield Mend(Change("direction", claim.left, claim.left), 2, turned)
    exact = claim.sign == "=" and not trial.outcome.note and "order" not in claim.left.ops | claim.right.ops
    exact &= claim.restated(*claim.sides).terms == claim.terms
    can_screen = exact and world is not None and trial.outcome.result is Result.FAILS
    tests = 0
    for change, side, mended in _candidates(trial):
        claim.purse.left -= 15
        if claim.purse.left < 0:
            return
        if any(True for term in mended.terms[:2] for _ in idle_derivatives(term)):
            continue
        if (
            can_screen
            and world
            and (
                change.keeps_shapes
                or not any(world.shapes.ranks.values())
                or change.kind in ("factor", "order", "inverse", "transpose")
            )
        ):
            world.work = 0
            try:
                left, right = map(world.value, plain(Term("list", mended.terms[:2])).args)
                fits = agree(left, right, world)
            except UndefinedError:
                fits = False
            if not fits:
                continue
        elif (tests := tests + 1) > FULL_TESTS * (1 if exact else 3):
            return
        result = test(mended)
        if result.outcome.holds:
            yield Mend(change, side, result)

"""What depends on what, when a page says only that its variables are conditionally independent."""

from itertools import product

from derive.worlds.problem import Problem
from derive.worlds.scopes import Index


class Network:
    """The parts that variables play, read from where they stand in the probabilities of a step."""

    def __init__(self, problem: Problem) -> None:
        events = list(problem.find("event"))
        by_value = "indexed values" in problem.frame.options
        indexed = {event.name for event in events if len(event.args) > 1 + by_value}
        arrows = {
            (condition.name, target.name)
            for prob in problem.find("prob")
            for target, condition in product(*(list(part.find("event")) for part in prob.args))
        }
        conditions = {condition for condition, _ in arrows}
        # Everything depends on a hub: a condition with no index, or failing that any variable with none.
        self.hubs = sorted(conditions - indexed or {event.name for event in events if arrows} - indexed)
        # States depend on one another, and each sample depends on its own.
        self.states = sorted({a for a, b in arrows if a != b and (a, a) in arrows and {a, b} <= indexed})
        alone = {event.args[1] for event in events if len(event.args) == 2}
        self._axes = {
            event.name: at for event in events for at, index in enumerate(event.args[1:]) if index in alone
        }

    def sample(self, label: str, index: Index) -> Index:
        """Which index of x_{ji} counts the samples: the one that another variable has alone."""
        at = self._axes.get(label, 0) if index[1:] else 0
        return index[at : at + 1]

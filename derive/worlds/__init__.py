"""Random concrete instances of a problem, and the one evaluator."""

"""SymPy at work: nodes, calculus, stable rewrites, compiled functions and textbook LaTeX."""

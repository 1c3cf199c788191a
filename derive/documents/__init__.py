"""Markdown, LaTeX and notebooks into prose, formulas and annotations."""

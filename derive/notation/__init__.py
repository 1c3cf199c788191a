"""LaTeX mathematics into terms: tokens, macros, chains of relations and the parser."""

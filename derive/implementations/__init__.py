"""Cross-checking code against a formula."""

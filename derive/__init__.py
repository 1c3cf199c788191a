"""A checker for the mathematics in machine-learning and statistics notes."""

"""Relations, excuses and repairs: the only place that chooses a verdict."""

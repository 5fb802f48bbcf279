"""Running passes, and what can be learned from the runs."""

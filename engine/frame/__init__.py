"""A run as scripts see it: its state, its clock, and waiting within it."""

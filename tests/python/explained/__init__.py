"""Holds EXPLAIN, its remedies and `helenus check` to what a server really does."""

"""Runs for other people: a critic alone in a small folder, and a run on the hub with its card."""

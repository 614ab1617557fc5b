"""Rebuilds the built-in critic's weights from public data: `python -m refiner.training.builtin`."""

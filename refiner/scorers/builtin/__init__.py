"""The built-in critic: it follows a draft's values from the problem to the answer. It needs no run and no torch."""

from refiner.scorers.builtin.scorer import WEIGHTS, BuiltinScorer, builtin_network

__all__ = ["WEIGHTS", "BuiltinScorer", "builtin_network"]

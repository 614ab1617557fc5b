"""How values flow from a word problem, through a draft in any style, to its answer.

This reading feeds a learnt verifier, so it is quick and guesses where it must. It works in floats, and leaves the
last word on a slip to the calculator.
"""

from data_gen.flow.tracing import Flow, key, trace_flow
from data_gen.flow.values import Sentence, Value

__all__ = ["Flow", "Sentence", "Value", "key", "trace_flow"]

"""How much each token counts in the loss, when solutions are followed by RefAug's reflections."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from refiner.models.batches import IGNORED, Row, Tokens
from refiner.models.examples import REFLECTION


def token_weights(tokens: Tokens, rows: Sequence[Row], reflection_weight: float | None) -> Callable[[Any], Any]:
    """Gives the weights of a batch's labels that are not ignored, row after row.

    Over all the rows, the weighted mean is the solutions' mean loss, as without reflections, plus `reflection_weight`
    times the reflections' mean loss. The weights don't depend on the batch, so neither does the way it is split.
    """
    if reflection_weight is None:
        return lambda labels: 1.0
    marker = tokens.after("solution", REFLECTION)[0]

    def reflects(labels: Any) -> Any:
        """The marker's first token ends the solution, and is a part of it."""
        labels = labels[labels != IGNORED]
        places = torch.arange(1, len(labels) + 1, device=labels.device)
        opened, closed = ((places * (labels == token)).cummax(0).values for token in (marker, tokens.end))
        return (opened > closed).roll(1)

    inside = reflects(torch.tensor([label for row in rows for label in row.labels]))
    share = float(inside.float().mean())
    if not 0 < share < 1:
        return lambda labels: 1.0
    return lambda labels: torch.where(reflects(labels), reflection_weight / share, 1 / (1 - share))

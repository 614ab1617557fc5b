"""The gradients of one training step on eight pairs of unequal length. As a script: MODEL OUT BATCH_SIZE."""

import sys
from datetime import timedelta

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from refiner import finetune
from refiner.runtime.ranks import is_main, join_ranks

PAIRS = [(f"{'It rains. ' * n}How many?", "B" + " less C" * n) for n in range(8)]


def gradients(model, out, **settings):
    steps = []

    def keep(optimizer, *_):
        steps.append([weight.grad.cpu().clone() for group in optimizer.param_groups for weight in group["params"]])

    with register_optimizer_step_pre_hook(keep):
        finetune(model, PAIRS, out, precision="fp32", **settings)
    [step] = steps
    return step


if __name__ == "__main__":
    join_ranks()
    group = torch.distributed.group.WORLD._get_backend(torch.device("cpu"))
    assert group.options._timeout > timedelta(hours=1), "a rank must outwait another's exploration"
    found = gradients(sys.argv[1], sys.argv[2], batch_size=int(sys.argv[3]), micro_batches=2)
    if is_main():
        torch.save(found, f"{sys.argv[2]}.pt")

"""The gradients of one training step on eight pairs of unequal length. As a script: MODEL OUT BATCH_SIZE."""

import sys

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from refiner import finetune
from refiner.runtime.ranks import is_main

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
    found = gradients(sys.argv[1], sys.argv[2], batch_size=int(sys.argv[3]), micro_batches=2)
    if is_main():
        torch.save(found, f"{sys.argv[2]}.pt")

"""Fine-tune under FSDP, with an interruption, on CPU ranks. As a script for `accelerate launch`: OUT T5 CAUSAL."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from accelerate.state import AcceleratorState, DistributedType, PartialState
from torch.distributed.tensor import DTensor

from refiner import finetune
from refiner.runtime.ranks import is_main, join_ranks
from refiner.training.trainer import ExampleTrainer
from tests.one_step import PAIRS


def cases(t5, causal):
    settings = {"batch_size": 1, "save_steps": 2, "learning_rate": 1e-2, "precision": "fp32"}
    return {
        "t5": (str(t5), settings | {"freeze_embeddings": False}),
        "lora": (str(causal), settings | {"lora_rank": 4}),
    }


def shard_on_the_cpu(state, *given, fsdp_plugin=None, start=AcceleratorState.__init__, **named):
    """accelerate keeps FSDP for GPUs, though torch can shard anywhere."""
    start(state, *given, fsdp_plugin=fsdp_plugin, **named)
    if fsdp_plugin:
        state.distributed_type = PartialState().distributed_type = DistributedType.FSDP
        state.fsdp_plugin = fsdp_plugin


def dying(trainer, *given, loss=ExampleTrainer.compute_loss, **named):
    assert all(isinstance(weight, DTensor) for weight in trainer.model.parameters())
    if trainer.state.global_step == 3:
        raise InterruptedError
    return loss(trainer, *given, **named)


if __name__ == "__main__":
    AcceleratorState.__init__, out = shard_on_the_cpu, Path(sys.argv[1])
    for name, (model, settings) in cases(*sys.argv[2:]).items():
        with patch.object(ExampleTrainer, "compute_loss", dying), suppress(InterruptedError):
            finetune(model, PAIRS, out / name, **settings)
        if is_main():
            shutil.copytree(out / f"{name}.partial", out / "interrupted.partial", dirs_exist_ok=True)
        join_ranks().wait_for_everyone()
        finetune(model, PAIRS, out / name, **settings)

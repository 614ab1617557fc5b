"""`refiner train`"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from refiner import training
from refiner.config import parse_overrides

log = logging.getLogger("refiner")


def train(
    out: Annotated[Path, Option(metavar="RUN", help="The run's folder.")],
    config: Annotated[
        str | None, Argument(help="A preset, such as mwp_cpu, or a YAML file. Not needed to resume a run.")
    ] = None,
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="As in train=mine.csv.")] = None,
) -> None:
    if config and "=" in config and not Path(config).is_file():
        overrides = [config, *(overrides or ())]
        config = None
    training.train(config, out, **parse_overrides(overrides or []))
    log.info('Next: refiner infer --run %s "your problem"', out)

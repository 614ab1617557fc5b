"""The command line: arguments and wiring, nothing else."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from typing import Annotated, TextIO

import typer

from refiner.runtime.ranks import is_main
from refiner.runtime.terminal import plain
from refiner.types import InputError, Stopped

COMMANDS = {
    "demo": "Train a small generator and critic on generated word problems, and see whether the critic helps.",
    "data": "Make critic data: right and flawed drafts, with their feedback.",
    "fit": "Blend scorers into one critic of a model's own mistakes, and find the cheapest plan. "
    "Run it again to resume.",
    "train": "Train a generator and a critic. Run it again to resume.",
    "infer": "Draft, review and revise; with --critic human, you review. Run it again to resume.",
    "eval": "Score traces against gold: did the critic help, and at what cost?",
    "review": "Be the critic, on a page in your browser.",
    "serve": "Review a model's answers behind an OpenAI-compatible API. With no generator, only score drafts.",
    "reproduce": "Run the REFINER paper's experiments, and set the results beside its figures. Run it again to resume.",
    "export": "Copy a run's critic alone, at half its size. The copy is a run too.",
    "push": "Upload a run to the Hugging Face hub, with a card of its data, licences, figures and threshold.",
}
_HOMES = {"eval": ("evaluate", "evaluate"), "export": ("publish", "export"), "push": ("publish", "push")}
"""The module and the function of a command, where they do not have its name."""


def make_app(usable: Collection[str] = COMMANDS) -> typer.Typer:
    """The other commands are only listed, so that none waits for another's imports."""
    app = typer.Typer(
        help="Train a small critic, let it steer a generator, and see whether it helped.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name, help in COMMANDS.items():
        app.command(name, help=help)(_load(name) if name in usable else lambda: None)
    return app


def _as_a_program() -> typer.Typer:
    """Modules last as long as the process, so the collector need not walk over them, now or at its end."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # It would look through every installed package.
    gc.disable()
    app = make_app(sys.argv)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return app


def _load(name: str) -> Callable[..., None]:
    from refiner.models.cache import reporting_hits

    module, function = _HOMES.get(name, (name, name))
    return reporting_hits()(getattr(import_module(f"refiner.cli.{module}"), function))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"refiner {version('refiner-lm')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _ToStderr(logging.Handler):
    """Looks `sys.stderr` up each time, so that a progress bar can keep its place."""

    def emit(self, record: logging.LogRecord) -> None:
        label = f"{record.levelname.title()}: " if record.levelno >= logging.WARNING else ""
        try:
            print(plain(label + record.getMessage()), file=sys.stderr)
        except OSError:  # Nobody reads the log any more, which must not fail the work that it tells of.
            _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """What is written to it from now on, and what it still holds at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 if every problem failed, 2 on bad input, and 3 when a run was stopped early and can be resumed."""
    log = logging.getLogger("refiner")
    log.handlers = [_ToStderr()]
    log.setLevel(logging.INFO if is_main() else logging.ERROR)
    try:
        app = _as_a_program() if arguments is None else make_app(arguments)
        app(arguments, prog_name="refiner")
    except BrokenPipeError:
        _discard(sys.stdout)
    except (InputError, OSError) as error:
        print(plain(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
    except Stopped as stop:
        reason = str(stop).rstrip(".")
        print(
            plain(f"Stopped: {reason}. What is finished is kept, so run the command again to resume."), file=sys.stderr
        )
        sys.exit(3)

"""`refiner serve`"""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from refiner.cli import options
from refiner.files import JsonlWriter
from refiner.models.endpoint import TIMEOUT
from refiner.pipeline import names_a_file
from refiner.serve import MAX_BYTES, MAX_REQUESTS, PORT
from refiner.tasks import Task, load_task
from refiner.types import InputError

_SERVER = "The server"


def serve(
    run: options.RunFolder = None,
    task: options.TaskName = None,
    generator: options.GeneratorName = None,
    critic: Annotated[
        str | None,
        Option(help="builtin (the default for word problems), trained, checks, self, none or MODEL; + chains them."),
    ] = None,
    turns: options.Turns = 3,
    threshold: options.Threshold = None,
    precision: options.ModelPrecision = "auto",
    samples: options.Samples = 1,
    select: options.Select = "vote",
    adaptive: options.Adaptive = False,
    escalate: options.Escalate = None,
    escalate_base_url: options.EscalateBaseUrl = None,
    blank_feedback: options.BlankFeedback = False,
    out: Annotated[
        Path | None, Option("--out", "--traces", metavar="TRACES.jsonl", help="Append each reviewed request's trace.")
    ] = None,
    overwrite: options.Overwrite = False,
    base_url: options.BaseUrl = None,
    prompts: options.PromptsFile = None,
    max_tokens: Annotated[
        int | None, Option(min=1, help="The longest reply, for a request that sets no limit.")
    ] = None,
    concurrency: options.Concurrency = MAX_REQUESTS,
    timeout: options.Timeout = TIMEOUT,
    budget: options.TokenBudget = None,
    no_cache: Annotated[bool, Option("--no-cache", hidden=True, help="As for infer; a server never caches.")] = True,
    host: Annotated[
        str, Option(help="Any address but a loopback one needs REFINER_API_KEY.", rich_help_panel=_SERVER)
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.", rich_help_panel=_SERVER)] = PORT,
    max_requests: Annotated[
        int, Option(min=1, help="In hand at a time; one more gets a 429.", rich_help_panel=_SERVER)
    ] = MAX_REQUESTS,
    max_bytes: Annotated[
        int, Option(min=1, help="Of a request; a larger one gets a 413.", rich_help_panel=_SERVER)
    ] = MAX_BYTES,
) -> None:
    """Review a model's answers behind an OpenAI-compatible API. With no generator, only score drafts."""
    from refiner.serve import server
    from refiner.serve.app import Limits
    from refiner.serve.pipeline import ServedRefiner
    from refiner.serve.service import Service

    if escalate and names_a_file(escalate):
        raise InputError("a server's problems have no recorded drafts: give --escalate a model")
    limits = Limits(os.environ.get("REFINER_API_KEY", "").strip() or None, max_requests, max_bytes)
    reader = task if run else load_task(task or "gsm8k")
    if isinstance(reader, Task):
        critic = critic or ("builtin" if reader.arithmetic else "checks")
    with server.listen(host, port, limits.key) as listener:
        refiner = ServedRefiner(
            run,
            task=reader,
            generator=generator,
            critic=critic,
            turns=turns,
            threshold=threshold,
            precision=precision,
            samples=samples,
            select=select or "vote",
            adaptive=adaptive,
            escalate=escalate,
            escalate_base_url=escalate_base_url,
            blank_feedback=blank_feedback,
            base_url=base_url,
            prompts=prompts,
            max_tokens=max_tokens,
            concurrency=concurrency,
            timeout=timeout,
        )
        made_by = {"command": "serve", "task": refiner.task.name}
        with JsonlWriter(out, made_by, overwrite=overwrite) if out else nullcontext() as traces:
            server.run(Service(refiner, traces, budget), listener, limits)

"""`refiner serve`"""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from refiner.assembly import names_a_file
from refiner.cli import options
from refiner.files import JsonlWriter
from refiner.pipeline import Refiner
from refiner.serve import MAX_BYTES, MAX_REQUESTS, PORT
from refiner.types import InputError

_SERVER = "The server"


@options.with_settings(
    leave_out=["cache", "beam"],
    max_tokens="The longest reply, for a reviewed request that sets no limit.",
    concurrency="Calls to each model at once; here --max-requests by default.",
)
def serve(
    run: options.RunFolder = None,
    out: Annotated[Path | None, Option(metavar="TRACES.jsonl", help="Append each reviewed request's trace.")] = None,
    overwrite: options.Overwrite = False,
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
    *,
    settings: dict[str, Any],
) -> None:
    from refiner.serve import server
    from refiner.serve.app import Limits
    from refiner.serve.service import Service

    limits = Limits(os.environ.get("REFINER_API_KEY", "").strip() or None, max_requests, max_bytes)
    with server.listen(host, port, limits.key) as listener:
        settings = {"concurrency": max_requests, "cache": False} | settings
        refiner = Refiner(run, **settings)
        if refiner.settings.escalate and names_a_file(refiner.settings.escalate):
            raise InputError("a server's problems have no recorded drafts: give --escalate a model")
        made_by = {"command": "serve", "task": refiner.task.name}
        with JsonlWriter(out, made_by, overwrite=overwrite) if out else nullcontext() as traces:
            server.run(Service(refiner, traces), listener, limits)

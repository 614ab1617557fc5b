"""The review page's server. It is for one person on this machine, so it trusts only its own page."""

import errno
import json
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from refiner.files import write_atomic
from refiner.files.disk import is_stream
from refiner.records.traces import dump_trace
from refiner.review.session import Session, is_structured, open_session
from refiner.review.store import store_beside
from refiner.review.triage import Triage
from refiner.review.view import token, view
from refiner.review.wording import Unclear, understand
from refiner.runtime.terminal import plain
from refiner.types import Feedback, Flaw, InputError, Problem, Stopped, Trace

if TYPE_CHECKING:
    from refiner.pipeline import Refiner

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Shown(BaseModel):
    token: str


class Verdict(Shown):
    verdict: Literal["accept", "revise"]
    flaws: list[Flaw] = Field([], max_length=50)
    step: int | None = None
    """A step that was chosen without a kind of flaw."""
    text: str = Field("", max_length=20_000)


def review_on_page(
    refiner: "Refiner", problems: Iterable[Problem | Trace], out: Path, triage: Triage, port: int
) -> None:
    """Serve the page until Ctrl-C."""
    store = store_beside(out)
    if is_stream(out) or out.is_dir():
        raise InputError(f"--out must be a file, and {out} is not")
    if out.exists() and out.stat().st_size and not (store.exists() and store.stat().st_size):
        raise InputError(f"{out} exists and has no reviews beside it. Remove it, or choose another --out")
    with _listen(port) as listener, open_session(refiner, problems, store, triage) as session:
        server = uvicorn.Server(uvicorn.Config(_make_app(session, out), log_level="warning", proxy_headers=False))
        with suppress(KeyboardInterrupt):
            print(f"Review at http://{HOST}:{listener.getsockname()[1]}/ (Ctrl-C stops)", file=sys.stderr, flush=True)
            server.run([listener])
        print(f"{session.done()} of {len(session.queue)} reviewed. Traces: {plain(str(out))}", file=sys.stderr)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"can't listen on port {port}: {cause}. Choose another --port, or 0 for any") from None


def _make_app(session: Session, out: Path) -> FastAPI:
    """The page and its API. `out` is rewritten whenever the finished traces change."""
    app = FastAPI(openapi_url=None)
    app.middleware("http")(_guard)
    lock, traces = threading.Lock(), _TracesFile(session, out)
    traces.update()

    @contextmanager
    def exclusive() -> Iterator[None]:
        with lock:
            try:
                try:
                    yield
                finally:
                    traces.update()
            except Unclear as unclear:
                raise HTTPException(422, plain(str(unclear))) from None
            except (Stopped, InputError, OSError) as error:
                raise HTTPException(503, plain(str(error))) from None

    def on_show(shown: Shown) -> Trace | None:
        trace = session.current()
        if shown.token != token(session, trace):
            raise HTTPException(
                409, "That draft is no longer on show, so nothing was changed. This is the current one."
            )
        return trace

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        with exclusive():
            return view(session)

    @app.post("/api/verdict")
    def judge(verdict: Verdict) -> dict[str, Any]:
        with exclusive():
            if trace := on_show(verdict):
                session.judge(trace, _feedback(session, trace, verdict))
            return view(session)

    @app.post("/api/undo")
    def undo(shown: Shown) -> dict[str, Any]:
        with exclusive():
            on_show(shown)
            if session.last_judged():
                session.undo()
            return view(session)

    @app.post("/api/skip")
    def skip(shown: Shown) -> dict[str, Any]:
        with exclusive():
            if trace := on_show(shown):
                session.skip(trace)
            return view(session)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


class _TracesFile:
    def __init__(self, session: Session, path: Path) -> None:
        self.session, self.path = session, path
        self._written: list[Trace] | None = None

    def update(self) -> None:
        if (finished := self.session.finished()) != self._written:
            write_atomic(self.path, "".join(json.dumps(dump_trace(trace)) + "\n" for trace in finished))
            self._written = finished


async def _guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """Another host name is DNS rebinding. Another origin is some other page in the same browser."""
    host = request.headers.get("host", "")
    own_host = host.partition(":")[0] in (HOST, "localhost")
    own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
    foreign_call = request.url.path != "/" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if own_host and own_origin and not foreign_call:
        response = await call_next(request)
    else:
        response = JSONResponse({"detail": "Only the review page on this machine may use this server."}, 403)
    response.headers.update(HEADERS)
    return response


def _feedback(session: Session, trace: Trace, verdict: Verdict) -> Feedback:
    if verdict.verdict == "accept":
        return Feedback("accept")
    task, steps, words = session.task, trace.turns[-1].steps, verdict.text.strip()
    if not {verdict.step, *(flaw.step for flaw in verdict.flaws)} <= {None, *range(len(steps))}:
        raise Unclear("The draft has no such step.")
    if any(flaw.kind not in task.kinds for flaw in verdict.flaws):
        raise Unclear("The task has no such kind of flaw.")
    if not verdict.flaws:
        return understand(task, steps, words, structured=is_structured(session.refiner), step=verdict.step)
    *others, last = verdict.flaws
    if words and last.kind in task.hinted:
        return Feedback.of([*others, Flaw(last.kind, last.step, words)])
    return Feedback("revise", words, tuple(verdict.flaws)) if words else Feedback.of(verdict.flaws)

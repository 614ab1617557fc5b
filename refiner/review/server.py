"""The review page's server. It is for one person on this machine, so it trusts only its own page."""

import errno
import json
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any, Literal

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from refiner.evaluation import display
from refiner.files import write_atomic
from refiner.files.disk import is_stream
from refiner.records.reviews import store_beside
from refiner.records.traces import dump_trace
from refiner.review.english.kinds import Unclear
from refiner.review.session import Session, is_structured, open_session
from refiner.review.triage import Triage
from refiner.review.view import reading_view, token, view
from refiner.review.wording import Reading, hint, read, to_feedback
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


class Place(BaseModel):
    row: int
    """In the list of problems."""
    turn: int | None = None


class Said(Shown):
    flaws: list[Flaw] = Field([], max_length=50)
    step: int | None = None
    """The step that is chosen, which the words are about."""
    text: str = Field("", max_length=20_000)


class Verdict(Said):
    verdict: Literal["accept", "revise"]
    without: list[str] = Field([], max_length=200)
    """The parts of the reading that the person struck out."""


def review_on_page(
    refiner: "Refiner",
    problems: Iterable[Problem | Trace],
    out: Path,
    triage: Triage,
    port: int,
    commands: Mapping[str, str] | None = None,
) -> None:
    """Serve the page until Ctrl-C. `commands` are what can be run next, by what they are for."""
    store = store_beside(out)
    if is_stream(out) or out.is_dir():
        raise InputError(f"--out must be a file, and {out} is not")
    if out.exists() and out.stat().st_size and not (store.exists() and store.stat().st_size):
        raise InputError(f"{out} exists and has no reviews beside it. Remove it, or choose another --out")
    with _listen(port) as listener, open_session(refiner, problems, store, triage, doubtful_first=True) as session:
        app = _make_app(session, out, commands or {})
        server = uvicorn.Server(uvicorn.Config(app, http="h11", log_level="warning", proxy_headers=False))
        with suppress(KeyboardInterrupt):
            print(f"Review at http://{HOST}:{listener.getsockname()[1]}/ (Ctrl-C stops)", file=sys.stderr, flush=True)
            server.run([listener])
        print(f"{session.done()} of {len(session.queue)} reviewed. Traces: {plain(str(out))}", file=sys.stderr)
        for purpose, command in (commands or {}).items() if session.store.judged() else ():
            print(plain(f"{purpose}:\n{indent(command, '  ')}"), file=sys.stderr)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"can't listen on port {port}: {cause}. Choose another --port, or 0 for any") from None


def _make_app(session: Session, out: Path, commands: Mapping[str, str]) -> FastAPI:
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
            return view(session, out, commands)

    @app.post("/api/reading")
    def understand(said: Said) -> dict[str, Any]:
        with exclusive():
            trace = on_show(said)
            return reading_view(session, _reading(session, trace, said) if trace else Reading())

    @app.post("/api/verdict")
    def judge(verdict: Verdict) -> dict[str, Any]:
        with exclusive():
            if trace := on_show(verdict):
                session.judge(trace, _feedback(session, trace, verdict))
            return view(session, out, commands)

    @app.post("/api/visit")
    def visit(place: Place) -> dict[str, Any]:
        with exclusive():
            trace = dict(enumerate(session.listed())).get(place.row)
            if trace is None or place.turn not in (None, *range(len(trace.turns))):
                raise Unclear("There is no such draft.")
            session.visit(str(trace.id), place.turn)
            return view(session, out, commands)

    @app.post("/api/{move}")
    def act(move: Literal["undo", "redo", "skip", "leave", "restore"], shown: Shown) -> dict[str, Any]:
        with exclusive():
            trace = on_show(shown)
            if move == "undo" and session.last_judged():
                session.undo()
            elif move == "redo" and session.can_redo():
                session.redo()
            elif move == "skip" and trace:
                session.skip(trace)
            elif move in ("leave", "restore") and trace:
                session.leave_out(trace, move == "leave")
            return view(session, out, commands)

    @app.get("/drafts.{kind}")
    def shared(kind: Literal["css", "js"]) -> FileResponse:
        return FileResponse(Path(display.__file__).with_name(f"drafts.{kind}"))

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
    task, reading = session.task, _reading(session, trace, verdict)
    feedback = to_feedback(
        task, trace, verdict.text, reading, step=verdict.step, chosen=verdict.flaws, without=verdict.without
    )
    wasted = is_structured(session.refiner) and session.revisions_left(trace)
    if reading.unread and wasted and not (feedback.flaws or feedback.constraints):
        raise Unclear(" ".join([*reading.remarks, hint(task), "Or clear the words, to ask for any other draft."]))
    return feedback


def _reading(session: Session, trace: Trace, said: Said) -> Reading:
    if not {said.step, *(flaw.step for flaw in said.flaws)} <= {None, *range(len(trace.turns[-1].steps))}:
        raise Unclear("The draft has no such step.")
    if any(flaw.kind not in session.task.kinds for flaw in said.flaws):
        raise Unclear("The task has no such kind of flaw.")
    return read(session.task, trace, said.text, said.step, said.flaws)

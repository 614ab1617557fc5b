import asyncio
import threading
from contextlib import ExitStack
from functools import partial

import openai
import pytest
from aiohttp import web

from refiner.serve.app import Limits, make_app
from refiner.serve.pipeline import ServedRefiner
from refiner.serve.server import listen
from refiner.serve.service import Service
from tests.serving import KEY


def stop():
    raise web.GracefulExit


@pytest.fixture
def serve(mock, monkeypatch):
    """Starts a real server in front of `mock`, and gives the official client for it."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def start(run=None, limits=None, traces=None, budget=None, **settings):
        defaults = {"task": "gsm8k", "generator": "openai:small", "critic": "checks", "base_url": mock.url}
        refiner = ServedRefiner(run, **{"concurrency": 64} | defaults | settings)
        app = make_app(Service(refiner, traces, budget), limits or Limits())
        listener = stack.enter_context(listen("127.0.0.1", 0, None))
        loop = asyncio.new_event_loop()
        run = partial(web.run_app, app, sock=listener, loop=loop, handle_signals=False, print=None, shutdown_timeout=1)
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        stack.callback(thread.join, 10)
        stack.callback(loop.call_soon_threadsafe, stop)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        return stack.enter_context(openai.OpenAI(base_url=url, api_key="the-apps-own", max_retries=0, timeout=60))

    with ExitStack() as stack:
        yield start

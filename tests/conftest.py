import gc
import json
import logging
import os
import shutil
import sys
import threading
from collections import namedtuple
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import sync_playwright

from tests.chat_server import Mock
from tests.hub_server import TOKEN, Hub

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
Result = namedtuple("Result", "code out err")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test reads the developer's cache or key, or writes to that cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REFINER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("OPENAI_API_KEY", raising=False)
        patch.delenv("OPENAI_BASE_URL", raising=False)
        yield


@pytest.fixture(autouse=True)
def cache_folder(monkeypatch):
    """Each test's own. Replies are cached by address, and a later test's server may get the same port."""
    monkeypatch.setenv("REFINER_CACHE", str(folder := Path(os.environ["REFINER_CACHE"], uuid4().hex)))
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of published data sets, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("needs the published data sets in ../shared/data")
    return SHARED


TINY = {
    "warmup_problems": 48,
    "critic_problems": 16,
    "interact_problems": 8,
    "dev_size": 8,
    "unfamiliar_size": 8,
    "batch_size": 8,
    "max_output": 10,
    "beams": 2,
    "learning_rate": 1e-2,
    "freeze_embeddings": False,
    "precision": "fp32",
}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Settings that train a real but tiny T5 in seconds. It is built from a config, so no hub is needed."""
    import refiner.training.recipe  # noqa: F401
    from tests.tiny_models import save_t5

    gc.freeze()  # The Trainer collects garbage often, and the libraries hold a great many objects.
    return TINY | {"model": str(save_t5(tmp_path_factory.mktemp("t5")))}


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, tiny):
    """A word problem run that has learnt the notation, though not to solve."""
    from refiner import train

    sizes = {"warmup_problems": 640, "critic_problems": 160, "interact_problems": 160, "dev_size": 60, "batch_size": 16}
    run = train("demo", tmp_path_factory.mktemp("runs") / "tiny", **tiny | sizes | {"unfamiliar_size": 60})
    calibration = run / "calibration.json"  # Revising does not pay for a model this small, but tests need revisions.
    calibration.write_text(json.dumps(json.loads(calibration.read_text()) | {"turns": 3}))
    return run


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process, and gives its exit code, stdout and stderr."""
    from refiner.cli import main

    log = logging.getLogger("refiner")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "level", log.level)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Result(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def mock():
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub(tmp_path_factory, monkeypatch):
    """The hub's client talks to this stand-in alone, with a token and a cache of the test's own."""
    from huggingface_hub import constants

    home = tmp_path_factory.mktemp("hub")
    with Hub() as server:
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "cache"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        if "transformers.utils.hub" in sys.modules:  # It keeps one client, with the endpoint that it first met.
            monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs chromium on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS) as chromium,
    ):
        yield chromium


_SLOW_FIXTURES = {"tiny", "browser", "shared"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a model, a browser or the published data is slow, whether or not it says so."""
    for item in items:
        if _SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_ignore_collect(collection_path, config):
    """A module that is wholly slow is not even imported for the quick tests."""
    quick = config.option.markexpr == "not slow" and collection_path.suffix == ".py"
    return (quick and "\npytestmark = pytest.mark.slow" in collection_path.read_text(encoding="utf-8")) or None

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.server import FakeServer

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the developer's settings, keys, cache or runs."""
    home = tmp_path_factory.mktemp("home")
    (home / "settings.ini").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ARCHEHR_", "OPENAI_", "OPENROUTER_", "ANTHROPIC_", "AWS_")):
                patch.delenv(name)
        patch.setenv("ARCHEHR_SETTINGS", str(home / "settings.ini"))
        patch.setenv("ARCHEHR_DTYPE", "float32")  # so that results are the same on every machine
        for place in ("cache", "runs", "programs", "adapters"):
            patch.setenv(f"ARCHEHR_{place.upper()}", str(home / place))
        yield


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(fresh_cache):
    with FakeServer() as running:
        yield running


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.support.tiny import save_tiny_model

    return f"hf:{save_tiny_model(tmp_path_factory.mktemp('tiny'))}"


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public benchmarks in ../shared")
    return SHARED

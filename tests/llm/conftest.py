from pathlib import Path

import pytest

from cli.conftest import command, scores_file  # noqa: F401
from llm.fake_server import MODEL, FakeServer

STORED = Path(__file__).parents[1] / "stored" / "llm"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    fake = FakeServer()
    monkeypatch.setenv("OPENAI_BASE_URL", fake.url)  # even a client that lost its address would stay on loopback
    yield fake
    fake.close()


@pytest.fixture
def llm(server, tmp_path):
    """Names an agent on the fake server, with a cache of the test's own."""

    def name(**arguments):
        given = {"model": MODEL, "base_url": server.url, "cache": tmp_path / "cache", **arguments}
        return "llm:" + ",".join(f"{key}={value}" for key, value in given.items())

    return name

import json
from pathlib import Path

import pytest

from cli.conftest import command, scores_file  # noqa: F401
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate
from llm.fake_server import MODEL, FakeServer

STORED = Path(__file__).parents[1] / "stored" / "llm"


@pytest.fixture
def server(monkeypatch, tmp_path_factory):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.002)
    fake = FakeServer()
    monkeypatch.setenv("OPENAI_BASE_URL", fake.url)  # even a client that lost its address would stay on loopback
    yield fake
    fake.close()


@pytest.fixture
def llm(server):
    """Names an agent on the fake server."""

    def name(**arguments):
        given = {"model": MODEL, "base_url": server.url, **arguments}
        return "llm:" + ",".join(f"{key}={value}" for key, value in given.items())

    return name


def short(agent, games=4, **options):
    return evaluate(agent, "records", 2, **{"against": "median", "games": games, "finish": 6} | options)


def outcome(result):
    """All of a result but its names, down to the counts of tokens."""
    return result.to_dict() | {"agent": ""}


def ask(name, *prompts):
    agent = make_agent(name, "records", seed=0)
    agent.reset_batch(range(len(prompts)))
    return agent.act_batch(list(prompts), range(len(prompts)))


def read_lines(path):
    return [json.loads(line) for line in path.read_text("ascii").splitlines()]

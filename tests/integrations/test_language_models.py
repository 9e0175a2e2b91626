"""SmolLM2-135M-Instruct behind a real server on loopback, and the examples for Inspect, TRL and verifiers."""

import asyncio
import json
import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path

import inspect_ai
import openai
import pytest
import torch
from huggingface_hub import snapshot_download
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from guesszoo import records_v0
from guesszoo_baselines import make_agent
from guesszoo_baselines.llm.client import ServerError
from guesszoo_evaluation import evaluate, export_positions, run_tournament, score_positions
from llm import fake_server
from llm.conftest import llm, server  # noqa: F401
from trainers.learning import EXAMPLES, load, run_command

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def downloaded():
    return Path(snapshot_download(MODEL, allow_patterns=["*.json", "merges.txt", "model.safetensors"]))


@pytest.fixture(scope="module")
def base_url(downloaded, tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device", "cpu", "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            deadline = time.monotonic() + 600
            while not is_listening(port):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def smol(base_url, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return lambda tokens, model=MODEL: f"llm:model={model},base_url={base_url},max_tokens={tokens},temperature=0"


def test_a_whole_reply_is_read(smol):
    env = records_v0.text_env(finish=1)
    env.reset(seed=901)
    env.step(reply := make_agent(smol(64), "records").act(env.last()[0]))
    assert not reply.cut_off
    assert not env.infos["player_0"]["unreadable"]
    assert reply.endswith(f"Answer: {env.snapshot()['pending'][0]:g}")


def test_the_measuring_server_replies_as_transformers_does(downloaded):
    prompt = export_positions("wild_guess", 1)[0]["prompt"]
    ours = runpy.run_path(str(EXAMPLES.parent / "tools" / "language_models" / "serve.py"))["Model"](MODEL)
    chats = [[{"role": "user", "content": each}] for each in (f"{prompt} Be brief.", prompt)]
    batched = ours.complete([{"messages": chat, "max_tokens": 6} for chat in chats])[1]

    tokenizer, model = (
        AutoTokenizer.from_pretrained(MODEL),
        AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32"),
    )
    begun = tokenizer.apply_chat_template(chats[1], tokenize=False, add_generation_prompt=True) + "Answer:"
    tokens = tokenizer(begun, return_tensors="pt")
    start, usage = tokens["input_ids"].shape[1], batched["usage"]
    said = model.generate(**tokens, max_new_tokens=usage["completion_tokens"], do_sample=False)[0, start:]
    assert batched["choices"][0]["message"]["content"] == "Answer:" + tokenizer.decode(said, skip_special_tokens=True)
    assert usage["prompt_tokens"] == start


def test_cut_off_replies_are_forfeited_and_counted(smol, tmp_path):
    table = {"games": 2, "finish": 1, "honest": True}
    result = evaluate(f"{smol(4)},show=hunch", "records", 2, transcripts=tmp_path / "said.jsonl", **table)
    lines = [json.loads(line) for line in (tmp_path / "said.jsonl").read_text().splitlines()]
    assert [(line["try"], line["completion_tokens"]) for line in lines] == [(1, 4), (2, 4)] * 2
    assert all(line["reply"] and "cut off" in line["reason"] for line in lines)
    assert (result.win_rate, result.text["forfeits"], result.text["completion_tokens"]) == (0, 2, 16)


@pytest.mark.filterwarnings("ignore:In game .* forfeited")
def test_it_enters_a_tournament(smol, tmp_path):
    config = {"game": "wild_guess", "entrants": {"smol": smol(4), "bot": "counter"}, "deals": 2}
    result = run_tournament(config | {"env": {"max_turns": 2}}, tmp_path / "out")
    lines = [json.loads(line) for line in (tmp_path / "out" / "transcripts.jsonl").read_text().splitlines()]
    row = next(row for row in result.standings["standings"] if row["name"] == "smol")
    assert row["text"]["prompt_tokens"] == sum(line["prompt_tokens"] for line in lines) > 1000
    assert "A game of smol" in result.report.read_text("utf-8")


def test_a_wrong_model_fails_at_once(smol, base_url):
    with pytest.raises(ServerError, match=r"status 40[04]"):
        evaluate(smol(4, "another"), "records", games=4)


@pytest.fixture
def verifiers_example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("MODEL_API_KEY", "none")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def test_verifiers_runs_the_model(base_url, verifiers_example, capsys):
    options = json.dumps({"finish": 1, "honest": True, "num_players": 2})
    assert (
        run_command("verifiers_games", MODEL, base_url, "--options", options, "--games", "1", "--max-tokens", "4") == 0
    )
    assert "deal 0: reward -1.00, 2 replies" in capsys.readouterr().out


@pytest.mark.parametrize(("game", "options"), [("records", {"finish": 4}), ("wild_guess", {"hand_size": 3})])
def test_verifiers_gives_each_reply_its_games_reward(server, verifiers_example, game, options):  # noqa: F811
    play = load("verifiers_games")["play"]
    episodes = asyncio.run(play(fake_server.MODEL, server.url, game, options | {"num_players": 2}, 8, 99))
    assert sum(len(episode.traces) for episode in episodes) == len(server.paid)
    rewards = [{trace.reward for trace in episode.traces} for episode in episodes]
    assert all(len(own) == 1 for own in rewards)
    assert set.union(*rewards) >= {-1, 1}
    assert not any(trace.metrics["unreadable"] for episode in episodes for trace in episode.traces)


def test_verifiers_does_not_score_an_outage(server, verifiers_example):  # noqa: F811
    server.fault = lambda number: 400
    (episode,) = asyncio.run(load("verifiers_games")["play"](fake_server.MODEL, server.url, "records", {}, 1, 99))
    assert server.requests
    assert not episode.ok


@modelapi("loopback")
class Loopback(ModelAPI):
    """Inspect's own provider for such servers needs a newer `openai` than verifiers allows."""

    async def generate(self, input, tools, tool_choice, config):
        chat = [{"role": message.role, "content": message.text} for message in input]
        async with openai.AsyncOpenAI(base_url=self.base_url, api_key="none") as client:
            said = await client.chat.completions.create(
                model=self.model_name, messages=chat, max_tokens=config.max_tokens
            )
        ending = "max_tokens" if said.choices[0].finish_reason == "length" else "stop"
        return ModelOutput.from_content(self.model_name, said.choices[0].message.content, ending)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_inspect_gives_the_score_of_the_command(game, llm, server, monkeypatch, tmp_path):  # noqa: F811
    def reply(prompt):
        """Some first replies are unreadable, and some are so long that the limit cuts them off."""
        kind = 2 if "Reply once more" in prompt else len(prompt) % 3
        return ("No idea.", f"{fake_server.sensible(prompt)}{' ' * 500}.", fake_server.sensible(prompt))[kind]

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    server.reply, server.thinking = reply, 5
    (log,) = inspect_ai.eval(
        load("inspect_positions")["positions"](game, 12),
        model=f"loopback/{fake_server.MODEL}",
        model_base_url=server.url,
        max_tokens=50,
        log_dir=str(tmp_path),
        display="none",
    )
    asked, server.paid = server.paid, []
    (result,) = score_positions(llm(max_tokens=50), game, 12)
    assert len(asked) > 12
    assert sorted(asked) == sorted(server.paid)
    metrics = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    assert metrics["mean"] == pytest.approx(result.score)
    assert all(metrics[skill] == pytest.approx(each.score) for skill, each in result.skills.items())


def test_grpo_rewards_a_better_estimate():
    example = load("trl_grpo")
    for row in export_positions("records", 5, example["SEED"]):
        replies = [f" {row['best_answer']}\nand so on", " 1e25", " no idea"]
        best, far, unreadable = example["worth_reward"](replies, [row["id"]] * 3)
        assert best == 1 > 0.2 > far >= unreadable == 0


def test_grpo_updates_the_model(downloaded, tmp_path):
    trainer = load("trl_grpo")["train"](MODEL, steps=3, group=3, out=tmp_path / "grpo")
    steps = [entry for entry in trainer.state.log_history if "reward" in entry and "grad_norm" in entry]
    assert len(steps) == 3
    assert any(step["reward_std"] > 0 and step["grad_norm"] > 0 for step in steps)
    before, after = (load_file(folder / "model.safetensors") for folder in (downloaded, tmp_path / "grpo"))
    for name in (f"model.layers.{layer}.mlp.up_proj.weight" for layer in (0, 29)):
        assert 0 < torch.dist(before[name].float(), after[name], p=torch.inf) < 1e-3

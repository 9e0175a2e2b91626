"""TRL's GRPO teaches a language model to revise its hunch in Records, in games of one card against `human` bots.

Run: python examples/trl_grpo.py --steps 100 --out runs/grpo
"""

from pathlib import Path
from typing import Any

import torch
import typer
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from guesszoo import records_v0
from guesszoo_baselines import make_agent

TABLE = {"num_players": 4, "honest": True, "finish": 1, "reward": "margin", "split": "train"}
OPENING = "Answer:"  # the reply is begun for the model; a small one would hardly ever find the format, and so not learn
UNREADABLE = -5.0  # less than any estimate can score


def deal(seed: int) -> Any:
    env = records_v0.text_env(text=[True, False, False, False], show="hunch", **TABLE)
    env.reset(seed=seed)
    return env


def margin(seed: int, reply: str) -> float:
    """The spaces that the reply moves, less the mean of its rivals'."""
    env, rival = deal(seed), make_agent("human", "records", seed=seed, **TABLE)
    env.step(reply)
    if env.infos["player_0"]["unreadable"]:
        return UNREADABLE
    for agent in env.possible_agents[1:]:
        env.step(rival.act(env.observe(agent)))
    return float(env.rewards["player_0"])


def game_reward(completions: list[str], seed: list[int], **_: Any) -> list[float]:
    """The seed is a column of the dataset, so all replies of a group meet the same game."""
    return [margin(own, OPENING + text.partition("\n")[0]) for own, text in zip(seed, completions, strict=True)]


def train(
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct", steps: int = 100, group: int = 8, out: Path = Path("runs/grpo")
) -> GRPOTrainer:
    tokenizer = AutoTokenizer.from_pretrained(model)

    def row(seed: int) -> dict[str, Any]:
        chat = [{"role": "user", "content": deal(seed).observe("player_0")}]
        prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        return {"prompt": f"{prompt}{OPENING}", "seed": seed}

    settings = GRPOConfig(
        output_dir=str(out),
        max_steps=steps,
        num_generations=group,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=group,  # one reply at a time needs little memory
        max_completion_length=8,
        learning_rate=1e-5,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
        activation_checkpointing=False,
    )
    games = Dataset.from_list([row(seed) for seed in range(steps)])
    trainer = GRPOTrainer(model, reward_funcs=game_reward, args=settings, train_dataset=games)
    trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    typer.run(train)

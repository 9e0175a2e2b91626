"""TRL's GRPO teaches a language model to revise its hunch in Records, with the worths of positions as its reward.

Run: python examples/trl_grpo.py --steps 100 --out runs/grpo
"""

from pathlib import Path
from typing import Any

import torch
import typer
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from guesszoo_evaluation import export_positions, score_reply

SEED = 1  # of the positions. Scores are reported on the set of seed 0, so that one is never trained on
MOST_POSITIONS = 3000  # a longer run meets them again
OPENING = "Answer:"  # the reply is begun for the model; a small one would hardly ever find the format, and so not learn


def worth_reward(completions: list[str], position: list[str], **_: Any) -> list[float]:
    """The position's id is a column of the dataset. No luck enters, so a group's replies differ by merit alone."""
    replies = [OPENING + text.partition("\n")[0] for text in completions]
    return [score_reply(own, reply).score for own, reply in zip(position, replies, strict=True)]


def train(
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct", steps: int = 100, group: int = 8, out: Path = Path("runs/grpo")
) -> GRPOTrainer:
    tokenizer = AutoTokenizer.from_pretrained(model)

    def row(position: dict[str, Any]) -> dict[str, Any]:
        chat = [{"role": "user", "content": position["prompt"]}]
        prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        return {"prompt": f"{prompt}{OPENING}", "position": position["id"]}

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
    positions = Dataset.from_list([row(each) for each in export_positions("records", min(steps, MOST_POSITIONS), SEED)])
    trainer = GRPOTrainer(model, reward_funcs=worth_reward, args=settings, train_dataset=positions)
    trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    typer.run(train)

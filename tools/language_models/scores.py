"""A table of scores on both sets of positions: the bots', and those of any served models.

Start each model with `python -m tools.language_models.serve MODEL PORT`.
Run: python -m tools.language_models.scores [--model NAME=BASE_URL]... [--count N]
"""

import typer

from guesszoo_baselines.llm.names import short_name
from guesszoo_evaluation import score_positions

BOTS = {
    "records": ("pretrained:v2", "median", "human", "stubborn", "random"),
    "wild_guess": ("solver", "pretrained:v1", "planner", "counter", "forgetful", "random"),
}
_REQUEST = "max_tokens=16,temperature=0,timeout=3600,concurrency=20"


def main(model: list[str] | None = None, count: int = 300) -> None:
    served = [each.split("=", 1) for each in model or ()]
    models = [f"llm:model={name},base_url={base_url},{_REQUEST}" for name, base_url in served]
    for game, bots in BOTS.items():
        results = score_positions([*bots, *models], game, count, progress=bool(models))
        columns = [game, "Score", *results[0].skills, *["Tokens", "Unreadable replies"] * bool(models)]
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for result in results:
            cells = [f"`{short_name(result.agent)}`", "{:.0%} ({:.0%} to {:.0%})".format(result.score, *result.ci95)]
            cells += [f"{skill.score:.0%}" for skill in result.skills.values()]
            if text := result.text:
                cells.append(f"{text['prompt_tokens'] + text['completion_tokens']:,}")
                cells.append(f"{text['unreadable']} of {text['replies']}")
            print(f"| {' | '.join(cells + [''] * (len(columns) - len(cells)))} |")
        print(flush=True)


if __name__ == "__main__":
    typer.run(main)

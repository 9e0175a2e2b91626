"""A served model's scores in short games, or those of two bots in the same games.

Run: python -m tools.language_models.scores [MODEL BASE_URL [GAMES]]
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from guesszoo_evaluation import evaluate

MAX_TOKENS = 64
_BOT_GAMES = 20_000
_RECORDS = {"game": "records", "against": "human", "finish": 1}
_WILD_GUESS = {"game": "wild_guess", "against": "counter", "num_players": 2, "hand_size": 2, "max_turns": 12}
# A label, the model's argument, its share of GAMES, the game with its options, and the bots to compare with.
_TABLES: list[tuple[str, str, float, dict[str, Any], tuple[str, ...]]] = [
    ("Records by question", "show=question", 1, _RECORDS, ("random", "stubborn")),
    ("Records by hunch", "show=hunch", 1, _RECORDS | {"honest": True}, ("random", "stubborn")),
    ("Wild Guess", "view=table", 0.5, _WILD_GUESS, ("random", "counter")),
]


def _shown(result: Any) -> str:
    return f"{result.win_rate:.0%} ({result.ci95[0]:.0%} to {result.ci95[1]:.0%})"


def score_bots() -> None:
    for label, _, _, table, bots in _TABLES:
        print(label, *(f"{bot} {_shown(evaluate(bot, games=_BOT_GAMES, **table))}" for bot in bots), sep="; ")


def score_model(model: str, base_url: str, most_games: str = "20") -> None:
    print("| Game | Games | Win rate | Replies | Readable | Cut off | Moves forfeited |\n" + "|---" * 7 + "|")
    for label, shown, share, table, _ in _TABLES:
        games = round(share * int(most_games))
        agent = f"llm:model={model},base_url={base_url},{shown},max_tokens={MAX_TOKENS},temperature=0"
        agent += ",concurrency=20,timeout=3600"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "transcripts.jsonl")
            result = evaluate(agent, games=games, replay_deals=False, transcripts=path, **table)
            lines = [json.loads(line) for line in path.read_text().splitlines()]
        readable = sum(not line["unreadable"] for line in lines) / len(lines)
        cut_off = sum("cut off" in line["reason"] for line in lines) / len(lines)
        forfeits = f"{sum(line['forfeited'] for line in lines)} of {sum(line['try'] == 1 for line in lines)}"
        cells = [label, result.games, _shown(result), len(lines), f"{readable:.0%}", f"{cut_off:.0%}", forfeits]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    score_model(*sys.argv[1:]) if sys.argv[1:] else score_bots()

"""What text agents were told and what they replied: as JSON Lines, and added up."""

import contextlib
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.compiled.jit import Array
from guesszoo.files.atomic import open_atomic
from guesszoo.files.outputs import check_output_file
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.messages import plain
from guesszoo_baselines.llm.agent import LanguageModel
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_baselines.text_seats import Exchange
from guesszoo_evaluation.match import Watcher

TRANSCRIPTS = "transcripts.jsonl"
FORMAT, VERSION = "guesszoo-transcript", 1

Line = dict[str, Any]


class Transcript(Watcher):
    """Hands each game's lines to `keep` when it ends. `names` are by agent, and `number` numbers the games."""

    def __init__(self, names: Sequence[str], number: Callable[[int], int], keep: Callable[[list[Line]], Any]) -> None:
        self._names, self._number, self._keep = names, number, keep
        self._open: defaultdict[int, list[Exchange]] = defaultdict(list)  # by row
        self.usage: defaultdict[int, Counter[str]] = defaultdict(Counter)  # by agent

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        for exchange in tables.text.exchanges if tables.text else ():
            self._open[exchange.row].append(exchange)
            self.usage[exchange.agent].update(exchange.usage)

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        if tables.text is None:
            return
        for row, shares in zip(rows.tolist(), tables.game.shares(rows).tolist(), strict=True):
            head = {"format": FORMAT, "version": VERSION, "wording": tables.text.prompts.name}
            head |= {"game": self._number(int(games[row])), "seed": str(tables.game.games["seed"][row])}
            moves: Counter[int] = Counter()
            lines = []
            for exchange in self._open.pop(row, ()):
                moves[exchange.seat] += not exchange.second_try
                lines.append(head | self._line(exchange, moves[exchange.seat]) | {"won": shares[exchange.seat]})
            if lines:
                self._keep(lines)

    def _line(self, exchange: Exchange, move: int) -> Line:
        reply = exchange.reply
        return {
            "seat": exchange.seat,
            "agent": self._names[exchange.agent],
            "move": move,
            "try": 1 + exchange.second_try,
            "prompt": exchange.prompt,
            "reply": str(reply) if isinstance(reply, str) else repr(reply)[:200],
            "action": exchange.action,
            "unreadable": bool(exchange.reason),
            "reason": exchange.reason,
            "forfeited": exchange.forfeited,
            "prompt_tokens": getattr(reply, "prompt_tokens", 0),
            "completion_tokens": getattr(reply, "completion_tokens", 0),
        }


def as_json_lines(lines: Iterable[Line]) -> bytes:
    """In ASCII, so that no reply can break a line or steer a terminal."""
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


@contextlib.contextmanager
def writing_transcripts(path: str | os.PathLike[str] | None) -> Iterator[Callable[[list[Line]], Any]]:
    """Gives what `Transcript` takes as `keep`. Without a path, nothing is kept."""
    if path is None:
        yield lambda lines: None
        return
    check_output_file(path, "a transcript", FORMAT.encode())
    with open_atomic(Path(path)) as file:
        yield lambda lines: file.write(as_json_lines(lines))


def describe_usage(usage: Mapping[str, int]) -> str:
    share = usage["unreadable"] / max(usage["replies"], 1)
    return (
        f"{usage['replies']:,}, of which {usage['unreadable']:,} ({share:.1%}) were unreadable; "
        f"{usage['forfeits']:,} moves forfeited; "
        f"{usage['prompt_tokens']:,} tokens in prompts and {usage['completion_tokens']:,} in replies"
    )


def typical_moves(setting: Game, agent: Any) -> float:
    """About how many requests a seat of this agent makes in a game."""
    return prompts_of(setting.name)(setting).typical_moves() if isinstance(agent, LanguageModel) else 0.0


def announce_requests(requests: Iterable[tuple[Any, float]]) -> None:
    """Tell the user what is about to be paid for. Each agent comes with the number of its moves."""
    for agent, moves in requests:
        if isinstance(agent, LanguageModel):
            print(
                f"{plain(agent.model)} will get about {float(f'{moves:.2g}'):,.0f} requests, less any that are cached, "
                "and one more for each unreadable reply",
                file=sys.stderr,
                flush=True,
            )

"""What text agents were told and what they replied: as JSON Lines, and added up."""

import contextlib
import json
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.outputs import open_output
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.messages import plain
from guesszoo_baselines.llm.agent import LanguageModel
from guesszoo_baselines.llm.names import short_name
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_baselines.text_seats import Exchange
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.match import Watcher

TRANSCRIPTS = "transcripts.jsonl"
FORMAT, VERSION = "guesszoo-transcript", 1

_TOKENS = ("prompt_tokens", "completion_tokens", "reasoning_tokens")
_COUNTS = ("replies", "unreadable", "forfeits", "cached", *_TOKENS)

Line = dict[str, Any]
Usage = dict[str, Any]  # the counts above, and `forfeit_reasons`: the forfeited moves by reason


class Transcript(Watcher):
    """Hands each game's lines to `keep` when it ends. `names` are by agent, and `number` numbers the games."""

    def __init__(self, names: Sequence[str], number: Callable[[int], int], keep: Callable[[list[Line]], Any]) -> None:
        self._names, self._number, self._keep = names, number, keep
        self._open: defaultdict[int, list[Exchange]] = defaultdict(list)  # by row
        self.usage: dict[int, Usage] = {}  # by agent

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        for exchange in tables.text.exchanges if tables.text else ():
            self._open[exchange.row].append(exchange)
            self.usage[exchange.agent] = total_usage([self.usage.get(exchange.agent), _usage_of(exchange)])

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
        line = {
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
        thinking = {
            "reasoning": getattr(reply, "reasoning", ""),
            "reasoning_tokens": getattr(reply, "reasoning_tokens", 0),
        }
        return line | thinking if any(thinking.values()) else line


def as_json_lines(lines: Iterable[Line]) -> bytes:
    """In ASCII, so that no reply can break a line or steer a terminal."""
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


@contextlib.contextmanager
def writing_transcripts(path: str | os.PathLike[str] | None) -> Iterator[Callable[[list[Line]], Any]]:
    """Gives what `Transcript` takes as `keep`. Without a path, nothing is kept."""
    if path is None:
        yield lambda lines: None
        return
    with open_output(path, "transcripts") as file:
        yield lambda lines: file.write(as_json_lines(lines))


def _usage_of(exchange: Exchange) -> Usage:
    usage: Usage = {key: int(getattr(exchange.reply, key, 0)) for key in ("cached", *_TOKENS)}
    usage |= {"replies": 1, "unreadable": int(bool(exchange.reason)), "forfeits": int(exchange.forfeited)}
    if exchange.forfeited:
        # Without the words that it quotes from the reply, so that forfeits of one kind add up.
        reason = re.sub(r'"[^"]*"', lambda part: part[0] if part[0] in exchange.prompt else '"..."', exchange.reason)
        usage["forfeit_reasons"] = {reason[:1].lower() + reason[1:].rstrip("."): 1}
    return usage


def count_replies(exchanges: Iterable[Exchange]) -> Usage:
    return total_usage(map(_usage_of, exchanges))


def total_usage(usages: Iterable[Mapping[str, Any] | None]) -> Usage:
    """Those that release 0.2.0 stored lack some of the keys."""
    counts, reasons = dict.fromkeys(_COUNTS, 0), Counter[str]()
    for usage in filter(None, usages):
        reasons.update(usage.get("forfeit_reasons", {}))
        for key in _COUNTS:
            counts[key] += usage.get(key, 0)
    return {**counts, "forfeit_reasons": dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0])))}


def describe_usage(usage: Mapping[str, Any]) -> str:
    share, thought = usage["unreadable"] / max(usage["replies"], 1), usage.get("reasoning_tokens")
    return (
        f"{usage['replies']:,}, of which {usage['unreadable']:,} ({share:.1%}) were unreadable; "
        f"{usage['forfeits']:,} moves forfeited; "
        f"{usage['prompt_tokens']:,} tokens in prompts and {usage['completion_tokens']:,} in replies"
        + (f", {thought:,} of them reasoning" if thought else "")
    )


def require_readable(name: str, usage: Mapping[str, Any] | None) -> None:
    """For commands, which give no score to an agent that never made a move of its own."""
    total = total_usage([usage])
    if 0 < total["replies"] == total["unreadable"]:
        raise InputError(
            f"{plain(short_name(name))} has no score, since none of its {total['replies']:,} replies could be read: "
            f"{plain(''.join(list_marks(forfeits=total['forfeit_reasons'])))}"
        )


def typical_moves(setting: Game, agent: Any) -> float:
    """About how many requests a seat of this agent makes in a game."""
    return prompts_of(setting.name)(setting).typical_moves() if isinstance(agent, LanguageModel) else 0.0


def announce_requests(requests: Iterable[tuple[Any, float]]) -> None:
    """Tell the user what is about to be paid for. Each agent comes with the number of its moves."""
    for agent, moves in requests:
        if isinstance(agent, LanguageModel):
            fields = f". Each carries {plain(json.dumps(agent.fields))}" if agent.fields else ""
            print(
                f"{plain(agent.model)} will get about {float(f'{moves:.2g}'):,.0f} requests, less any that are cached, "
                f"and one more for each unreadable reply{fields}",
                file=sys.stderr,
                flush=True,
            )


def shortened(reply: str, longest: int) -> str:
    """For a page: the beginning and the end, where the answer is."""
    half, extra = longest // 2, len(reply) - longest
    return reply if extra <= 0 else f"{reply[:half]}\n[{extra:,} characters left out]\n{reply[-half:]}"

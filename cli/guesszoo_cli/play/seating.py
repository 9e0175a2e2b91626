"""Who sits where at the terminal: the people first, then the agents."""

from collections.abc import Sequence
from typing import Any

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import served_view
from guesszoo_cli.games import screen_of
from guesszoo_cli.play.session import MAX_NAME, Seat, Session, read_name, told_apart
from guesszoo_evaluation.pages.replay import agent_label


def seat_players(
    game: str,
    names: Sequence[str],
    people: int | None,
    against: Sequence[str],
    players: int | None,
    seed: int | None,
    options: dict[str, Any],
) -> tuple[Session, list[str]]:
    """A game that has just been dealt, and what the players should be told about it."""
    kind, screen, seed = game_class(game), screen_of(game), read_seed(seed)
    fewest, most = kind.player_counts[0], kind.player_counts[-1]
    people = whole("the number of people", max(len(names), 1) if people is None else people, max(len(names), 1), most)
    if players is None:
        players = people + len(against) if against else max(kind.defaults["num_players"], people)
    if not fewest <= players <= most:
        raise InputError(f"{game} is for {fewest} to {most} players, people and agents together; got {players}")
    if players < people + len(against):
        raise InputError(f"--players {players} is too few: --people and --against fill {people + len(against)} seats")
    notes: list[str] = []
    options = {**options, "num_players": players}
    readers_only = screen.adapt(options, notes)

    def build(wanted: Sequence[str]) -> dict[str, Any]:
        return {name: make_batch_agent(name, game, hashed("agents", seed) % 2**31, **options) for name in wanted}

    wanted = list(against or [screen.opponent])[: players - people]
    try:
        agents = build(wanted)
    except InputError as error:
        if against:
            raise
        agents = build(wanted := [screen.stand_in])
        notes.append(f"The bot {screen.stand_in} stands in for the pretrained agent: {plain(error)}")
    for name, agent in agents.items():
        if readers_only and (served_view(agent.needs, game) or view_of(agent, kind)) not in kind.question_views:
            raise InputError(readers_only.replace("{agent}", name))

    seats = [Seat(n, name, person=name) for n, name in enumerate(map(read_name, names))]
    seats += [Seat(n, f"Player {n + 1}") for n in range(len(names), people)]
    for n in range(people, players):
        name = wanted[(n - people) % len(wanted)]
        seats.append(Seat(n, agent_label(name)[:MAX_NAME], agent=name))
    return Session(game, screen, told_apart(seats), agents, options, seed), notes

"""Learns to play Wild Guess from the `table` view, where nothing is remembered for the agent.

The policy learns the calls of a teacher that has a perfect memory. An auxiliary loss asks each slot of its own
memory to name one card of the piles, and its tally to count the unseen suits. The answers come from the same seat's
`full` view, so they hold nothing that the seat has not seen, and only the loss gets them.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from guesszoo.compiled.jit import Array
from guesszoo.seeds import spread
from guesszoo.wild_guess.deck import SUITS
from guesszoo.wild_guess.game import WildGuess
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import SeatedGames
from guesszoo_training import Run
from guesszoo_training.nn.optimising import descend, seeded
from recipes.masking import masked_by_action
from recipes.memory.network import MemoryPolicy, Slots
from recipes.memory.settings import MemorySettings

NO_SUIT, NO_CARD = len(SUITS), -100  # what a slot should name; torch's losses skip -100
Lesson = dict[str, Array]


def learn(run: Run, settings: MemorySettings) -> None:
    config = run.config
    layout, players = run.setting.layouts[run.view], run.setting.num_players
    with seeded(run.stream("torch")):
        count = 1 + 2 * settings.depth + (players - 1) * settings.rival_depth
        slots = Slots(layout, count, players + 2, settings.controller) if settings.slots else None
        policy = MemoryPolicy(layout, run.setting.mask_size(run.view), settings.net_arch, slots)
    optimizer = torch.optim.Adam(policy.parameters(), betas=(0.9, 0.99), fused=True)
    state = run.resume(policy, optimizer)
    steps = run.steps
    while steps < config.steps:
        lesson, figures = play(run, settings, steps), []
        if steps == 0 and state is None:
            policy.scaling.fit(lesson["observation"])
        for batch, widths in minibatches(lesson, settings.batch_size):
            loss, hits = judge(policy, batch, widths)
            descend(optimizer, loss, settings.learning_rate * max(1 - steps / config.steps, 0), max_grad_norm=1.0)
            steps += sum(widths)
            figures.append((loss.item(), hits))
        run.log(steps, dict(zip(("train/loss", "train/seen_hit_rate"), np.mean(figures, axis=0), strict=True)))
        if run.due(steps):
            run.save(run.state(steps, policy, optimizer), *policy.export())


def play(run: Run, settings: MemorySettings, steps: int) -> Lesson:
    """Whole games with the teacher in one seat. The result has a row for each of its decisions."""
    config, count, players = run.config, settings.n_envs, run.setting.num_players
    random = np.random.default_rng(run.stream("moves", steps))
    names = [settings.teacher, *config.tables[0].opponents]
    agents = [make_batch_agent(n, config.game, run.stream("agent", n) % 2**31, **config.table_options) for n in names]
    tables = SeatedGames(config.game, count, agents, **config.table_options)
    weights = np.array(list(config.tables[0].opponents.values()))
    lineups = 1 + random.choice(len(weights), (count, players), p=weights / weights.sum())
    lineups[np.arange(count), random.integers(players, size=count)] = 0
    tables.deal(np.arange(count), spread(run.stream("deals", steps), count), lineups)
    parts, decisions = [], np.zeros(count, np.int64)
    while (turns := tables.turns()) and (
        decisions[np.concatenate([t.rows for t in turns.values()])].min() < settings.longest
    ):
        actions = {agent: tables.ask(agent, turn) for agent, turn in turns.items()}
        if 0 in turns:
            rows, seats, _ = turns[0]
            observations, masks = tables.game.observe(rows, seats, run.view)
            known = tables.game.observe(rows, seats, "full")[0]
            parts.append((rows, decisions[rows], observations, masks, np.asarray(actions[0], np.int64), known))
            decisions[rows] += 1
            anything = (random.random(masks.shape) * masks).argmax(axis=1)
            actions[0] = np.where(random.random(len(rows)) < settings.explore, anything, actions[0])
        tables.play(turns, actions)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    *kept, known = (column[columns[1] < settings.longest] for column in columns)
    assert isinstance(tables.game, WildGuess)
    lesson = dict(zip(("game", "decision", "observation", "mask", "call"), kept, strict=True))
    return lesson | to_remember(tables.game, known, settings)


def to_remember(setting: WildGuess, full: Array, settings: MemorySettings) -> Lesson:
    """By slot: the next card, the own guess pile from the bottom, and each pass pile from the top."""
    part = {name: full[:, place] for name, place in setting.layouts["full"].slices.items()}
    suits = np.array([NO_SUIT, *(SUITS.index(card.suit) if card.suit else NO_SUIT for card in setting.cards.kinds)])

    def cards(pile: str, places: Array) -> Array:
        held = (places >= 0) & (places < part[f"{pile}_size"])
        return np.where(held, suits[np.take_along_axis(part[pile], places * held, axis=1)], NO_CARD)

    own, rival = np.arange(settings.depth)[None], np.arange(settings.rival_depth)[None]
    piles = [cards("seat0_guess", own[:, :1]), cards("seat0_guess", part["seat0_guess_size"] - 1 - own)]
    piles += [cards(f"seat{seat}_pass", rival if seat else own) for seat in range(setting.num_players)]
    unseen = part["unseen_suits"][:, : len(SUITS)].astype(np.float32)
    counting = part["seat0_dealt"].astype(np.float32)  # later, no card that the seat calls is unseen
    return {"cards": np.hstack(piles), "unseen": unseen - unseen.mean(axis=1, keepdims=True), "counting": counting}


def minibatches(lesson: Lesson, size: int) -> Iterator[tuple[dict[str, Tensor], list[int]]]:
    """`size` games at a time, packed as `Slots` takes them."""
    group, lengths = lesson["game"] // size, np.bincount(lesson["game"])[lesson["game"]]
    order = np.lexsort((lesson["game"], -lengths, lesson["decision"], group))
    for places in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        batch = {name: torch.from_numpy(column[places]) for name, column in lesson.items()}
        yield batch, np.bincount(lesson["decision"][places]).tolist()


def judge(policy: MemoryPolicy, batch: dict[str, Tensor], widths: list[int]) -> tuple[Tensor, float]:
    """The loss, and how often the likeliest call is the teacher's on a card that has been seen."""
    observations, remembering = batch["observation"].float(), torch.zeros(())
    if policy.slots is None:
        features = policy.scaling(observations)
    else:
        features, slots, tally = policy.slots(observations, widths)
        remembering = cross_entropy(policy.naming(slots).transpose(1, 2), batch["cards"])
        remembering = remembering + smooth_l1_loss(tally * batch["counting"], batch["unseen"] * batch["counting"])
    logits = masked_by_action(policy.head(features), batch["mask"]).T
    seen = batch["cards"][:, 0] < NO_SUIT
    hits = ((logits.argmax(1) == batch["call"]) & seen).sum() / seen.sum().clamp(min=1)
    return cross_entropy(logits, batch["call"]) + remembering, hits.item()

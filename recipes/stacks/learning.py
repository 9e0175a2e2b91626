"""Learns to play Wild Guess from the `table` view alone: no teacher, and nothing from a richer view.

The memory learns by predicting cards that the seat's own observations go on to show. The policy learns from the
rewards, by PPO's clipped policy gradient.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from guesszoo.errors import InputError
from guesszoo.seeds import spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.seating import Learner, SeatedGames
from guesszoo_training import Run
from guesszoo_training.nn.optimising import descend, seeded
from recipes.masking import masked_by_action
from recipes.memory.learning import Lesson, minibatches
from recipes.stacks.network import StacksPolicy, suit_columns
from recipes.stacks.settings import StacksSettings
from recipes.stacks.starts import Starts

_CLIP = 0.2
_COOL_DOWN = 0.3  # the last share of a start, in which the learning rate falls to zero and the picks may be firm


def _play(run: Run, settings: StacksSettings, network: Network, rivals: Sequence[BatchAgent], steps: int) -> Lesson:
    """The first decisions of a round of games, a row each."""
    config, count, random = run.config, settings.n_envs, np.random.default_rng(run.stream("moves", steps))
    tables = SeatedGames(config.game, count, [Learner({"view": "table"}), *rivals], **config.table_options)
    shares = np.array(list(config.tables[0].opponents.values()))
    games, seats = np.arange(count), random.integers(2, size=count)
    lineups = 1 + random.choice(len(shares), (count, 2), p=shares / shares.sum())
    lineups[games, seats] = 0
    tables.deal(games, spread(run.stream("deals", steps), count), lineups)

    memory, rewards = np.zeros((count, network.memory_size), np.float32), np.zeros((settings.longest + 1, count))
    turned = suit_columns(run.setting.layouts["table"], "seat0_turned")[0].numpy()
    parts: list[Lesson] = []
    while turns := tables.turns():
        actions = {agent: tables.ask(agent, turn) for agent, turn in turns.items() if agent}
        if actions:  # the rivals go first, so that the learner's decisions are in step
            rewards[len(parts)] += tables.play(turns, actions).rewards[games, seats]
            continue
        if len(parts) == settings.longest:
            break
        rows, seen = turns[0].rows, tables.observe(0, turns[0])
        logits = network(seen["observation"], remembered := memory[rows]) - 1e8 * (seen["action_mask"] == 0)
        memory[rows], calls = remembered, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        rewards[len(parts) + 1] += tables.play(turns, {0: calls}).rewards[games, seats]
        logits -= logits.max(axis=1, keepdims=True)
        odds = logits[np.arange(len(rows)), calls] - np.log(np.exp(logits).sum(axis=1))
        parts.append(
            {"game": rows, "decision": np.full(len(rows), len(parts)), "call": calls, "odds": odds.astype(np.float32)}
            | {"card": tables.observe(0, turns[0])["observation"][:, turned], **seen}
        )
    lesson = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    for decision in range(settings.longest - 1, 0, -1):
        rewards[decision] += settings.gamma * rewards[decision + 1]
    return lesson and lesson | {"return": rewards[lesson["decision"] + 1, lesson["game"]].astype(np.float32)}


def _judge(
    policy: StacksPolicy, batch: dict[str, Tensor], widths: list[int], tops: Tensor, entropy: float, doubt: float
) -> tuple[Tensor, dict[str, float]]:
    predictions, firmness, logits, values = policy(batch["observation"], widths)
    shown = torch.cat([batch["observation"][:, tops], batch["card"][:, None]], 1)  # all 0 for no card or no suit
    surprise = -(shown.transpose(0, 2) * predictions.transpose(0, 2).contiguous().log_softmax(0)).sum() / len(shown)
    odds = masked_by_action(logits, batch["action_mask"]).log_softmax(0)
    ratio = (odds.gather(0, batch["call"][None])[0] - batch["odds"]).exp()
    errors = batch["return"] - values
    advantages = errors.detach() / (errors.detach().square().mean().sqrt() + 1e-8)
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantages).mean()
    loss = surprise + doubt * firmness - gain + 0.1 * errors.square().mean()
    loss = loss + entropy * (odds.exp() * odds).sum(0).mean()
    return loss, {"train/surprise": surprise.item(), "rollout/return": batch["return"].mean().item()}


def _new_policy(run: Run, settings: StacksSettings, start: int) -> StacksPolicy:
    with seeded(run.stream("network", start)):
        layout = run.setting.layouts[run.view]
        return StacksPolicy(layout, run.setting.mask_size(run.view), settings.depth, settings.net_arch)


def learn(run: Run, settings: StacksSettings) -> None:
    config = run.config
    policy = _new_policy(run, settings, 0)
    optimizer = torch.optim.Adam(policy.parameters(), betas=(0.9, 0.99), fused=True)
    starts = Starts(run.resume(policy, optimizer))
    seed, steps, share = run.stream("opponents") % 2**31, run.steps, config.steps / settings.starts
    rivals = [make_batch_agent(name, config.game, seed, **config.table_options) for name in config.tables[0].opponents]
    tops = suit_columns(run.setting.layouts[run.view], "seat0_pass_top", "seat1_pass_top")
    while steps < config.steps:
        if steps >= share * (starts.number + 1):
            starts.keep_best(policy)
            starts.number += 1
            policy.load_state_dict(_new_policy(run, settings, starts.number).state_dict())
            optimizer.state.clear()
        if not (lesson := _play(run, settings, Network(*policy.export(1.0)), rivals, steps)):
            raise InputError("the learner never got a turn; raise settings.n_envs, or check the env options")
        for batch, widths in minibatches(lesson, settings.batch_size):
            left = min(max(starts.number + 1 - steps / share, 0), 1)
            doubt = settings.doubt * max(left - _COOL_DOWN, 0) / (1 - _COOL_DOWN)
            loss, figures = _judge(policy, batch, widths, tops, settings.entropy, doubt)
            descend(optimizer, loss, settings.learning_rate * min(left / _COOL_DOWN, 1))
            starts.note(figures["train/surprise"])
            steps += sum(widths)
        run.log(steps, figures)
        if steps >= config.steps:
            policy.load_state_dict(starts.keep_best(policy))
        if run.due(steps):
            run.save(starts.added_to(run.state(steps, policy, optimizer)), *policy.export(settings.sharpness))

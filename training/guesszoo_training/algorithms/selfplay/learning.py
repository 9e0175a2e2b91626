"""PPO in which every seat learns at once, against itself, its past snapshots and other agents.

Run it with `guesszoo train CONFIG`, or by itself: `python -m guesszoo_training.selfplay CONFIG FOLDER`.
"""

import copy
import sys
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted
from guesszoo_baselines.records.bots import SECOND_ROUND_AT
from guesszoo_baselines.seating import Turn
from guesszoo_training.algorithms.selfplay.buffer import Buffer
from guesszoo_training.algorithms.selfplay.league import CURRENT, League
from guesszoo_training.algorithms.selfplay.network import ActorCritic
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.config import TrainConfig
from guesszoo_training.nn.saved_state import pack, unpack
from guesszoo_training.records.hindsight import Hindsight
from guesszoo_training.records.network import RecordsNetwork
from guesszoo_training.run import Run, State
from guesszoo_training.trainer import train

_PADDING = 256  # rows; torch compiles its CPU kernels anew for each shape, which costs more than running them
_WARM_UP_MOVES = 40  # about one game


def learn(run: Run) -> None:
    """Train until the config's steps are done, from the run's saved state if it has one."""
    config, settings = run.config, run.config.selfplay
    assert settings is not None
    with torch.random.fork_rng(devices=[]):
        while run.steps < config.steps:
            # Each stretch starts from the saved state alone, so a resumed run ends where an unbroken one does.
            trainer = Trainer(run, settings)
            goal = min((run.steps // config.checkpoint_every + 1) * config.checkpoint_every, config.steps)
            while trainer.steps < goal:
                before = trainer.steps
                trainer.steps += trainer.play(settings.n_steps, settings.hindsight)
                figures = trainer.update(done=before / config.steps)
                run.log(trainer.steps, figures | trainer.league.win_rates())
                if trainer.steps // settings.snapshot_every > before // settings.snapshot_every:
                    trainer.take_snapshot()
            trainer.save()


class Trainer:
    def __init__(self, run: Run, settings: SelfPlaySettings) -> None:
        self.run, self.settings, self.device = run, settings, find_device(settings.device)
        self.bfloat16 = settings.bfloat16 and has_bfloat16(self.device)
        state = run.restore()
        self.steps = state.steps if state else 0
        torch.manual_seed(run.stream("torch", self.steps))
        self.random = np.random.default_rng(run.stream("minibatches", self.steps))
        self.league = League(run, settings, self.steps)

        layout, choices = run.setting.layouts[run.view], run.setting.mask_size(run.view)
        self.network = (
            RecordsNetwork(layout, run.setting.num_players, settings)
            if settings.records_network
            else ActorCritic(layout.size, choices, settings.net_arch, settings.memory_size, settings.log_std_init)
        )
        # Indexed like the tables' agents: the current policy, and then its snapshots.
        self.networks = nn.ModuleList(
            [self.network, *(copy.deepcopy(self.network) for _ in range(self.league.snapshots))]
        )
        self.networks.to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), settings.learning_rate, eps=1e-5, fused=True)

        seats = self.league.tables.lineups.size
        deciding = seats if run.setting.simultaneous else settings.n_envs
        self.buffer = Buffer(seats, capacity=seats + deciding * settings.n_steps)
        self.memory = np.zeros((seats, settings.memory_size), np.float32)
        self.snapshots_taken = 0
        if state:
            unpack(state.arrays, self.networks, self.optimizer)
            self.snapshots_taken = int(state.extra.get("snapshots_taken", 0))
        self.warm_up(fit_scaling=state is None)

    def warm_up(self, fit_scaling: bool) -> None:
        """Play without learning, so that the games are at different stages and the inputs can be scaled."""
        sample = []
        for move in range(_WARM_UP_MOVES):
            self.deal(np.arange(self.settings.n_envs) % _WARM_UP_MOVES == move)
            self.play(1, hindsight=False)
            sample.append(self.buffer.columns["observation"][: self.buffer.size][-512:].copy())
            self.buffer.clear()
        self.league.win_rates()
        if fit_scaling:
            self.network.scaling.fit(np.concatenate(sample))
            for snapshot in self.networks[1:]:
                snapshot.load_state_dict(self.network.state_dict())

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def play(self, moves: int, hindsight: bool) -> int:
        """Move every table this often. Returns how many decisions the current policy made."""
        tables, before = self.league.tables, self.buffer.size
        with torch.no_grad(), self.autocast():
            for _ in range(moves):
                turns, first = tables.turns(), self.buffer.size
                actions = {
                    agent: self.decide(agent, turn) if agent < len(self.networks) else tables.ask(agent, turn)
                    for agent, turn in turns.items()
                }
                if hindsight:
                    columns, own = self.buffer.columns, turns[CURRENT]
                    revising = np.flatnonzero(columns["revising"][first : self.buffer.size])
                    choices = Hindsight(tables.game, own.rows[revising], own.seats[revising])
                step = tables.play(turns, actions)
                if hindsight:
                    columns["margins"][first + revising] = choices.margins()
                over = step.terminated | step.truncated  # a seat sees truncation coming, so it is an ending too
                self.buffer.pay(step.rewards, over)
                if over.any():
                    self.league.count(np.flatnonzero(over))
                    self.deal(over)
        return self.buffer.size - before

    def deal(self, chosen: Array) -> None:
        """Start new games at the tables that are flagged, with nothing remembered."""
        self.league.deal(np.flatnonzero(chosen))
        self.memory.reshape(*self.league.tables.lineups.shape, self.settings.memory_size)[chosen] = 0

    def decide(self, agent: int, turn: Turn) -> Array:
        """A network's actions in these seats. The current policy's decisions go into the buffer."""
        network, settings = self.networks[agent], self.settings
        assert isinstance(network, ActorCritic)
        observations, masks = self.league.tables.game.observe(turn.rows, turn.seats, self.run.view)
        memory = self.memory[turn.ids]
        count, width = len(memory), -(-len(memory) // _PADDING) * _PADDING
        padded = (self.tensor(np.resize(part, (width, part.shape[1]))) for part in (observations, memory))
        outputs, values, features = (part[:count] for part in network(*padded, [width]))
        if settings.memory_size:
            self.memory[turn.ids] = features.float().cpu().numpy()
        actions, log_probs = (part.cpu().numpy() for part in network.sample(outputs, self.tensor(masks)))
        if agent == CURRENT:
            discounts, more = np.full(count, settings.gamma, np.float32), {}
            if settings.card_gamma is not None:
                more["revising"] = observations[:, SECOND_ROUND_AT] != 0
                discounts[more["revising"]] = settings.card_gamma
            if settings.hindsight:
                more["margins"] = np.zeros(masks.shape, np.float32)
            self.buffer.add(
                turn.ids, observation=observations, mask=masks, memory=memory,
                action=actions, log_prob=log_probs, value=values.cpu().numpy(), discount=discounts, **more,
            )  # fmt: skip
        return actions

    def update(self, done: float) -> dict[str, float]:
        """Learn from the buffer's complete transitions. `done` is the share of the run that lies behind."""
        settings, network, columns = self.settings, self.network, self.buffer.columns
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done * settings.anneal)
        final = settings.ent_coef if settings.final_ent_coef is None else settings.final_ent_coef
        ent_coef = settings.ent_coef + done * (final - settings.ent_coef)
        all_advantages = self.buffer.advantages(settings.gae_lambda)
        spread = float(all_advantages.std()) + 1e-6 if len(all_advantages) else 1.0
        longest = settings.bptt_steps if settings.memory_size else 1
        figures = []
        for _ in range(settings.n_epochs):
            for places, widths in self.buffer.minibatches(settings.batch_size, longest, self.random):
                observations, masks, actions, old_log_probs, old_values = (
                    self.tensor(columns[name].take(places, axis=0))
                    for name in ("observation", "mask", "action", "log_prob", "value")
                )
                advantages = self.tensor(all_advantages[places])
                with self.autocast():
                    memory = self.tensor(columns["memory"][places[: widths[0]]])
                    outputs, values, _ = network(observations, memory, widths)
                log_probs, entropy, chances = network.judge(outputs, masks, actions)

                value_loss = nn.functional.mse_loss(values, old_values + advantages)
                advantages = (advantages - advantages.mean()) / spread
                ratio = (log_probs - old_log_probs).exp()
                clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
                gains = torch.minimum(ratio * advantages, clipped * advantages)
                if settings.hindsight:  # a revision's expected margin is known exactly, and replaces the estimate
                    expected = (chances * self.tensor(columns["margins"].take(places, axis=0)).T).sum(0) / spread
                    gains = torch.where(self.tensor(columns["revising"][places]), expected, gains)
                loss = -gains.mean() + settings.vf_coef * value_loss - ent_coef * entropy

                self.optimizer.zero_grad()
                torch.autograd.backward(loss)
                nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm, foreach=True)
                self.optimizer.step()
                figures.append([value_loss.item(), entropy.item(), (ratio != clipped).float().mean().item()])
        self.buffer.keep_pending()
        names = ("train/value_loss", "train/entropy", "train/clip_fraction")
        return dict(zip(names, np.mean(figures, axis=0).tolist(), strict=True)) if figures else {}

    def take_snapshot(self) -> None:
        if self.league.snapshots:
            oldest = self.networks[1 + self.snapshots_taken % self.league.snapshots]
            oldest.load_state_dict(self.network.state_dict())
            self.snapshots_taken += 1

    def save(self) -> None:
        state = State(self.steps, pack(self.networks, self.optimizer), {"snapshots_taken": self.snapshots_taken})
        self.run.save(state, *self.network.export())


def check(config: TrainConfig) -> None:
    """Refuse a device that is not there before a run folder is made."""
    assert config.selfplay is not None
    find_device(config.selfplay.device)


def find_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = plain(str(error).partition("\n")[0][:200])
        raise InputError(f"selfplay.device {quoted(name)} cannot be used here: {reason}") from None


def has_bfloat16(device: torch.device) -> bool:
    """Where it has to be emulated, bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features: Mapping[str, object] = getattr(torch.cpu, "get_capabilities", dict)()  # older torch cannot tell
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


if __name__ == "__main__":
    print(train(sys.argv[1], sys.argv[2], overrides=sys.argv[3:]))

"""PPO in which every seat learns at once, against itself, its past snapshots and other agents.

It reads in running order. Run it with `guesszoo train CONFIG`, or by itself:
`python -m guesszoo_training.selfplay CONFIG FOLDER`.
"""

import contextlib
import copy

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo_baselines.seating import Turn
from guesszoo_training.algorithms.selfplay.buffer import Buffer
from guesszoo_training.algorithms.selfplay.league import CURRENT, League
from guesszoo_training.algorithms.selfplay.network import Critic, build_network
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.config import TrainConfig
from guesszoo_training.games import HOOKS
from guesszoo_training.nn.dense import padding
from guesszoo_training.nn.devices import find_device, has_bfloat16
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.nn.saved_state import pack
from guesszoo_training.run import Run, State

_PADDING = 256  # rows; torch compiles its bfloat16 kernels anew for each shape, which costs more than running them
_WARM_UP_STAGES, _STAGE_MOVES = 10, 4  # together, about one game
_IDLE_SHARE = 0.05  # of the tables may stand finished, since dealing a few at a time is mostly overhead


def check(config: TrainConfig) -> None:
    """Refuse a device that is not there before a run folder is made."""
    find_device(config.section.device)


def rehearse(run: Run) -> None:
    """Likewise a network that cannot be built or saved."""
    with seeded(0):
        build_network(run, run.config.section).export()


def learn(run: Run) -> None:
    """Train until the config's steps are done, from the run's saved state if it has one."""
    settings: SelfPlaySettings = run.config.section
    while run.steps < run.config.steps:
        # Each stretch starts from the saved state alone, so a resumed run ends where an unbroken one does.
        trainer = Trainer(run, settings)
        while not run.due(before := trainer.steps):
            trainer.steps += trainer.play(settings.n_steps, hindsight=True)
            figures = trainer.update(done=before / run.config.steps)
            run.log(trainer.steps, figures | trainer.league.win_rates())
            if trainer.steps // settings.snapshot_every > before // settings.snapshot_every:
                trainer.take_snapshot()
        trainer.save()


class Trainer:
    def __init__(self, run: Run, settings: SelfPlaySettings) -> None:
        self.run, self.settings, self.device = run, settings, find_device(settings.device)
        self.bfloat16 = settings.bfloat16 and has_bfloat16(self.device)
        self.hook = HOOKS[run.config.game](settings, run.setting)
        self.steps, seats = state.steps if (state := run.restore()) else 0, run.setting.num_players
        torch.manual_seed(run.stream("torch", self.steps))
        self.random = np.random.default_rng(run.stream("minibatches", self.steps))
        self.league = League(run, settings, self.steps)

        self.network = build_network(run, settings)
        # Indexed like the tables' agents: the current policy, and then its snapshots.
        self._policies = [self.network, *(copy.deepcopy(self.network) for _ in range(self.league.snapshots))]
        self.networks = nn.ModuleList(self._policies)
        # A central critic is no part of any network, so the state cannot reach an action.
        inputs = run.setting.state_layout.size + seats + run.setting.layouts[run.view].size
        self.central = Critic(inputs, settings.net_arch) if settings.critic == "state" else None
        self.saved = nn.ModuleList([*self.networks, *filter(None, [self.central])]).to(self.device).eval()
        learning = [*self.network.parameters(), *(self.central.parameters() if self.central else ())]
        self.optimizer = torch.optim.Adam(learning, settings.learning_rate, eps=1e-5, fused=True)

        self.buffer = Buffer(
            settings.n_envs * seats, max(settings.decisions(run.setting), settings.n_envs * seats * _STAGE_MOVES)
        )
        self.memory = np.zeros((settings.n_envs * seats, self.network.memory_size), np.float32)
        state = run.resume(self.saved, self.optimizer)
        self.snapshots_taken = int(state.extra.get("snapshots_taken", 0)) if state else 0
        self.warm_up(fit_scaling=state is None)

    def warm_up(self, fit_scaling: bool) -> None:
        """Play without learning, so that the games are at different stages and the inputs can be scaled."""
        samples: dict[str, list[Array]] = {"observation": [], **({"state": []} if self.central else {})}
        self.league.close()
        for stage in range(_WARM_UP_STAGES):
            self.deal(np.arange(self.settings.n_envs) % _WARM_UP_STAGES == stage)
            self.play(_STAGE_MOVES, hindsight=False)
            for name, sample in samples.items() if fit_scaling and self.buffer.size else ():
                sample.append(self.buffer.columns[name][: self.buffer.size : self.buffer.size // 2048 + 1].copy())
            self.buffer.clear()
        self.league.win_rates()
        if fit_scaling:
            seen = {name: np.concatenate(sample) for name, sample in samples.items()}
            self.network.fit_scaling(seen["observation"])
            if self.central:
                self.central.scaling.fit(np.hstack([seen["state"], seen["observation"]]))
            for snapshot in self.networks[1:]:
                snapshot.load_state_dict(self.network.state_dict())

    def deal(self, chosen: Array) -> None:
        """Start new games at the tables that are flagged, with nothing remembered."""
        self.league.deal(np.flatnonzero(chosen))
        self.memory.reshape(len(chosen), self.run.setting.num_players, self.network.memory_size)[chosen] = 0

    def play(self, moves: int, hindsight: bool) -> int:
        """Move every table this often, with the hook looking on if `hindsight`. Returns the policy's decisions."""
        league, buffer, before = self.league, self.buffer, self.buffer.size
        with torch.no_grad(), self.autocast(), contextlib.ExitStack() as acting:
            for network in self._policies:
                acting.enter_context(network.acting())
            for _ in range(moves):
                turns, first, after_move = league.turns(), buffer.size, None
                actions = {agent: self.decide(agent, turn) for agent, turn in turns.items()}
                if hindsight and CURRENT in turns:
                    kept = {name: column[first : buffer.size] for name, column in buffer.columns.items()}
                    after_move = self.hook.before_move(league.seats(turns[CURRENT]), kept)
                rewards, over = league.play(actions)
                if after_move:
                    after_move()
                buffer.pay(rewards, over)
                if np.count_nonzero(over) > len(over) * _IDLE_SHARE:
                    league.count(np.flatnonzero(over))
                    self.deal(over)
        return buffer.size - before

    def decide(self, agent: int, turn: Turn) -> Array:
        """A network's actions in these seats. The current policy's decisions go into the buffer."""
        network = self._policies[agent]
        (observations, masks), memory, count = self.league.observe(turn), self.memory[turn.ids], len(turn.ids)
        seen = self.padded(observations)
        outputs, values, remembered = network(seen, self.padded(memory), [len(seen)])
        if network.memory_size:
            self.memory[turn.ids] = remembered[:count].float().cpu().numpy()
        actions, log_probs = (part.cpu().numpy() for part in network.sample(outputs[:count], self.tensor(masks)))
        if agent == CURRENT:
            more = {"discount": np.full(count, self.settings.gamma, np.float32)} | self.hook.columns(
                observations, masks
            )
            if self.central:
                more["state"] = self.league.state(turn)
                values = self.central(torch.cat([self.padded(more["state"]), seen], 1))
            self.buffer.add(
                turn.ids, observation=observations, mask=masks, memory=memory,
                action=actions, log_prob=log_probs, value=values[:count].cpu().numpy(), **more,
            )  # fmt: skip
        return actions

    def update(self, done: float) -> dict[str, float]:
        """Learn from the buffer's complete transitions. `done` is the share of the run that lies behind."""
        settings = self.settings
        final = settings.ent_coef if settings.final_ent_coef is None else settings.final_ent_coef
        ent_coef = settings.ent_coef + done * (final - settings.ent_coef)
        advantages = self.buffer.advantages(settings.gae_lambda)
        spread = float(advantages.std()) + 1e-6 if len(advantages) else 1.0
        longest, figures = settings.bptt_steps if self.network.memory_size else 1, []
        self.network.train()
        for _ in range(settings.n_epochs):
            for places, widths in self.buffer.minibatches(settings.batch_size, longest, self.random):
                gain, value_loss, entropy, clipping = self._terms(places, widths, advantages[places], spread)
                loss = settings.vf_coef * value_loss - gain - ent_coef * entropy
                descend(
                    self.optimizer, loss, settings.learning_rate * (1 - done * settings.anneal), settings.max_grad_norm
                )
                figures.append([value_loss.item(), entropy.item(), clipping.item()])
        self.network.eval()
        self.buffer.keep_pending()
        names = ("train/value_loss", "train/entropy", "train/clip_fraction")
        return dict(zip(names, np.mean(figures, axis=0).tolist(), strict=True)) if figures else {}

    def _terms(self, places: Array, widths: list[int], estimates: Array, spread: float) -> tuple[Tensor, ...]:
        """For one minibatch: PPO's clipped gain, the value loss, the entropy, and the share that was clipped."""

        def column(name: str, rows: Array = places) -> Tensor:
            return self.tensor(self.buffer.columns[name].take(rows, axis=0))

        observations, advantages, reach = column("observation"), self.tensor(estimates), self.settings.clip_range
        with self.autocast():
            outputs, values, _ = self.network(observations, column("memory", places[: widths[0]]), widths)
            if self.central:
                values = self.central(torch.cat([column("state"), observations], 1))
        log_probs, entropy, chances = self.network.judge(outputs, column("mask"), column("action"))
        value_loss = nn.functional.mse_loss(values, column("value") + advantages)
        advantages = (advantages - advantages.mean()) / spread
        ratio = (log_probs - column("log_prob")).exp()
        clipped = ratio.clamp(1 - reach, 1 + reach)
        gains = self.hook.gains(torch.minimum(ratio * advantages, clipped * advantages), chances, column, spread)
        return gains.mean(), value_loss, entropy, (ratio != clipped).float().mean()

    def take_snapshot(self) -> None:
        if self.league.snapshots:
            oldest = self.networks[1 + self.snapshots_taken % self.league.snapshots]
            oldest.load_state_dict(self.network.state_dict())
            self.snapshots_taken += 1

    def save(self) -> None:
        state = State(self.steps, pack(self.saved, self.optimizer), {"snapshots_taken": self.snapshots_taken})
        self.run.save(state, *self.network.export())

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def padded(self, array: Array) -> Tensor:
        missing = -len(array) % _PADDING if self.bfloat16 else padding(len(array))
        return self.tensor(np.concatenate([array, array[:1].repeat(missing, axis=0)]) if missing else array)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

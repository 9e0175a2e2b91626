"""PPO in which every seat learns at once, against itself, its past snapshots and other agents."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted
from guesszoo_baselines.seating import Turn
from guesszoo_training.algorithms.selfplay.buffer import Buffer
from guesszoo_training.algorithms.selfplay.league import CURRENT, League
from guesszoo_training.algorithms.selfplay.network import Critic, build_network
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.nn.saved_state import pack
from guesszoo_training.run import Run, State, diverged

_WARM_UP_STAGES, _STAGE_MOVES = 10, 4  # together, about one game
_IDLE_SHARE = 0.05  # of the tables may stand finished, since dealing a few at a time is mostly overhead


def rehearse(run: Run, settings: SelfPlaySettings) -> None:
    """Before a run folder is made, refuse a device that is missing, or a network that cannot be built or saved."""
    try:
        torch.zeros(1, device=settings.device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = plain(str(error).partition("\n")[0][:200])
        raise InputError(f"selfplay.device {quoted(settings.device)} cannot be used here: {reason}") from None
    with seeded(0):
        build_network(run, settings).export()


def learn(run: Run, settings: SelfPlaySettings) -> None:
    """Train until the config's steps are done, from the run's saved state if it has one."""
    while run.steps < run.config.steps:
        # Each stretch starts from the saved state alone, so a resumed run ends where an unbroken one does.
        trainer = Trainer(run, settings)
        while not run.due(before := trainer.steps):
            trainer.steps += trainer.play(settings.n_steps)
            figures = trainer.update(done=before / run.config.steps)
            run.log(trainer.steps, figures | trainer.league.win_rates())
            if trainer.steps // settings.snapshot_every > before // settings.snapshot_every:
                trainer.take_snapshot()
        trainer.save()


class Trainer:
    def __init__(self, run: Run, settings: SelfPlaySettings) -> None:
        self.run, self.settings, self.hook = run, settings, settings.hook(run.setting)
        self.steps, seats = state.steps if (state := run.restore()) else 0, run.setting.num_players
        torch.manual_seed(run.stream("torch", self.steps))
        self.random = np.random.default_rng(run.stream("minibatches", self.steps))
        self.league = League(run, settings, self.steps)

        self.network = build_network(run, settings)
        # Indexed like the tables' agents: the current policy, and then its snapshots.
        self.networks = [self.network, *(copy.deepcopy(self.network) for _ in range(self.league.snapshots))]
        # A central critic is no part of any network, so the state cannot reach an action.
        inputs = run.setting.state_layout.size + seats + run.setting.layouts[run.view].size
        self.central = Critic(inputs, settings.net_arch) if settings.critic == "state" else None
        self.saved = nn.ModuleList([*self.networks, *filter(None, [self.central])]).to(settings.device).eval()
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
            self.play(_STAGE_MOVES)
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

    @torch.no_grad()
    def play(self, moves: int) -> int:
        """Move every table this often. Returns the number of the current policy's decisions."""
        league, buffer, before = self.league, self.buffer, self.buffer.size
        for _ in range(moves):
            turns, first, after_move = league.turns(), buffer.size, None
            actions = {agent: self.decide(agent, turn) for agent, turn in turns.items()}
            if CURRENT in turns:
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
        network, memory = self.networks[agent], self.memory[turn.ids]
        observations, masks = self.league.observe(turn)
        outputs, values, remembered = network(self.tensor(observations), self.tensor(memory), [len(memory)])
        self.memory[turn.ids] = remembered.cpu().numpy()
        policy = network.distribution(outputs, self.tensor(masks))
        actions = policy.sample()
        if agent == CURRENT:
            columns = {"observation": observations, "mask": masks, "memory": memory}
            if self.central:
                columns["state"] = self.league.state(turn)
                values = self.central(self.tensor(np.hstack([columns["state"], observations])))
            results = {"action": actions, "log_prob": policy.log_prob(actions), "value": values}
            columns |= {name: tensor.cpu().numpy() for name, tensor in results.items()}
            columns["discount"] = np.full(len(memory), self.settings.gamma, np.float32)
            self.buffer.add(turn.ids, **columns | self.hook.columns(observations, masks))
        return actions.cpu().numpy()

    def update(self, done: float) -> dict[str, float]:
        """Learn from the buffer's complete transitions. `done` is the share of the run that lies behind."""
        settings = self.settings
        final = settings.ent_coef if settings.final_ent_coef is None else settings.final_ent_coef
        ent_coef = settings.ent_coef + done * (final - settings.ent_coef)
        rate = settings.learning_rate * (1 - done if settings.anneal else 1)
        advantages = self.buffer.advantages(settings.gae_lambda)
        spread = float(advantages.std()) + 1e-6 if len(advantages) else 1.0
        longest, figures = settings.bptt_steps if self.network.memory_size else 1, []
        self.network.train()
        for _ in range(settings.n_epochs):
            for places, widths in self.buffer.minibatches(settings.batch_size, longest, self.random):
                gain, value_loss, entropy, clipping = self._terms(places, widths, advantages[places], spread)
                loss = settings.vf_coef * value_loss - gain - ent_coef * entropy
                descend(self.optimizer, loss, rate, settings.max_grad_norm)
                figures.append([value_loss.item(), entropy.item(), clipping.item()])
        if not nn.utils.parameters_to_vector(self.network.parameters()).isfinite().all():
            raise diverged(self.steps)
        self.network.eval()
        self.buffer.keep_pending()
        names = ("train/value_loss", "train/entropy", "train/clip_fraction")
        return dict(zip(names, np.mean(figures, axis=0).tolist(), strict=True)) if figures else {}

    def _terms(self, places: Array, widths: list[int], estimates: Array, spread: float) -> tuple[Tensor, ...]:
        """For one minibatch: PPO's clipped gain, the value loss, the entropy, and the share that was clipped."""

        def column(name: str, rows: Array = places) -> Tensor:
            return self.tensor(self.buffer.columns[name].take(rows, axis=0))

        observations, advantages, reach = column("observation"), self.tensor(estimates), self.settings.clip_range
        outputs, values, _ = self.network(observations, column("memory", places[: widths[0]]), widths)
        if self.central:
            values = self.central(torch.cat([column("state"), observations], 1))
        policy = self.network.distribution(outputs, column("mask"))
        value_loss = nn.functional.mse_loss(values, column("value") + advantages)
        advantages = (advantages - advantages.mean()) / spread
        ratio = (policy.log_prob(column("action")) - column("log_prob")).exp()
        clipped = ratio.clamp(1 - reach, 1 + reach)
        gains = self.hook.gains(torch.minimum(ratio * advantages, clipped * advantages), policy, column, spread)
        return gains.mean(), value_loss, policy.entropy().mean(), (ratio != clipped).float().mean()

    def take_snapshot(self) -> None:
        if self.league.snapshots:
            oldest = self.networks[1 + self.snapshots_taken % self.league.snapshots]
            oldest.load_state_dict(self.network.state_dict())
            self.snapshots_taken += 1

    def save(self) -> None:
        state = State(self.steps, pack(self.saved, self.optimizer), {"snapshots_taken": self.snapshots_taken})
        self.run.save(state, *self.network.export())

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.settings.device)

"""A policy on a memory of stacks, in torch. The `stacks` layer of checkpoints explains it, and runs it in NumPy."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.layout import Layout
from guesszoo_baselines.wild_guess.layers.stacks import (
    CARDS,
    DOUBT,
    MOST_POPPED,
    MOST_PUSHED,
    READ,
    SHIFTS,
    STACKS,
    SUITS,
    WRITTEN,
)
from guesszoo_training.nn.export import after_first, copied, export
from recipes.memory.network import input_scale

_CONTROLLER = 64
_KEEPING = 3.0  # the head start, as a logit, of leaving a stack or a cell as it is; without it, nothing lasts
_LOUDNESS = 4.0  # of the belief, beside the many other inputs of the policy


def suit_columns(layout: Layout, *cards: str) -> Tensor:
    return torch.tensor([layout.slices[card].start for card in cards])[:, None] + torch.arange(SUITS)


class Stacks(nn.Module):
    card_columns: Tensor
    columns: Tensor
    values: Tensor
    size_column: Tensor
    depth: Tensor
    scale: Tensor
    loudness: Tensor

    def __init__(self, layout: Layout, depth: int) -> None:
        super().__init__()
        facts = [(name, 1) for name in ("hit", "blocked", "turned_over", "played")] + [("lifted", n) for n in range(4)]
        news = [(layout.slices[f"seat{seat}_{name}"].start, value) for seat in range(2) for name, value in facts]
        self.register_buffer("card_columns", suit_columns(layout, "seat0_turned", "seat1_turned", "peek"))
        self.register_buffer("columns", torch.tensor([column for column, _ in news]))
        self.register_buffer("values", torch.tensor([value for _, value in news]))
        self.register_buffer("size_column", torch.tensor(layout.slices["seat0_guess_size"].start))
        self.register_buffer("depth", torch.tensor(depth))
        self.register_buffer("scale", input_scale(layout))
        self.register_buffer("loudness", torch.tensor(_LOUDNESS))
        self.counting = nn.Parameter(torch.zeros(1))
        self.control = nn.Linear(len(news), _CONTROLLER)
        self.shift = nn.Linear(_CONTROLLER, STACKS * STACKS * SHIFTS)
        self.write = nn.Linear(_CONTROLLER, STACKS * WRITTEN * (1 + CARDS + STACKS * READ))
        for parameter in (*self.shift.parameters(), *self.write.parameters()):
            nn.init.zeros_(parameter)
        self.shift.bias.data.view(STACKS, STACKS, SHIFTS)[:, :, MOST_PUSHED] = _KEEPING * torch.eye(STACKS)
        self.write.bias.data.view(STACKS * WRITTEN, -1)[:, 0] = _KEEPING

    def forward(self, observations: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Logits for the suits of each seat's top pass card and of the observer's next card: (rows, 3, suits).
        Second, how firm the controller's picks are: their negative entropy in a mean round.

        The rows are whole games: all first decisions, then all second ones, and so on, with the longest game first.
        """
        depth, cards = int(self.depth), observations[:, self.card_columns].float()
        # Few kinds of round occur, so the controller sees each of them once.
        news = observations[:, self.columns] == self.values
        bits = 2 ** torch.arange(news.shape[1])
        codes, kinds, counts = torch.unique((news * bits).sum(1), return_inverse=True, return_counts=True)
        steering = self.control((codes[:, None] & bits != 0).float()).relu()
        logs = [
            layer(steering).view(len(codes), count, -1).log_softmax(2)
            for layer, count in ((self.shift, STACKS), (self.write, STACKS * WRITTEN))
        ]
        firmness = torch.cat([(log.exp() * log).sum(2) for log in logs], 1).mean(1) @ (counts / len(kinds))
        shifts, picks = (log.exp().index_select(0, kinds) for log in logs)
        parts = (cards, shifts, picks[:, :, :1].reshape(-1, STACKS, WRITTEN, 1), picks[:, :, 1:].contiguous())

        stacks, tally = cards.new_zeros(widths[0], STACKS, depth, SUITS), cards.new_zeros(widths[0], SUITS)
        states, tallies = [], []
        for shown, shift, keep, pick in zip(*(part.split(list(widths)) for part in parts), strict=True):
            old, count = stacks[: len(shown)], len(shown)
            padded = nn.functional.pad(old.flatten(2), (MOST_PUSHED * SUITS, MOST_POPPED * SUITS))
            moved = (shift @ padded.unfold(2, depth * SUITS, SUITS).flatten(1, 2)).view(old.shape)
            tops, below = moved.split([WRITTEN, depth - WRITTEN], 2)
            written = pick @ torch.cat([shown, old[:, :, :READ].flatten(1, 2)], 1)
            stacks = torch.cat([written.view(tops.shape).addcmul(keep, tops), below], 2)
            tally = tally[:count] + shown[:, 0] + shown[:, 1]
            states.append(stacks)
            tallies.append(tally)

        places = torch.zeros(len(cards), STACKS, 1, SUITS, dtype=torch.int64)
        places[:, -1] = (observations[:, self.size_column] - 1).clamp(0, depth - 1)[:, None, None]
        logits = (torch.cat(states).gather(2, places).squeeze(2) + DOUBT).log()
        return torch.cat([logits[:, :-1], logits[:, -1:] + self.counting * torch.cat(tallies)[:, None]], 1), firmness


class StacksPolicy(nn.Module):
    def __init__(self, layout: Layout, choices: int, depth: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.memory, sizes = Stacks(layout, depth), [layout.size + SUITS, *hidden]
        trunk = [module for pair in itertools.pairwise(sizes) for module in (nn.Linear(*pair), nn.ReLU())]
        self.trunk, self.actor, self.critic = (
            nn.Sequential(*trunk),
            nn.Linear(hidden[-1], choices),
            nn.Linear(hidden[-1], 1),
        )

    def forward(self, observations: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The memory's predictions and firmness, the actions' logits, and the values."""
        predictions, firmness = self.memory(observations, widths)
        belief = predictions[:, -1].detach().softmax(1)  # the rewards' noisy gradient would only blur the memory
        features = self.trunk(torch.cat([observations * self.memory.scale, belief * self.memory.loudness], 1))
        return predictions, firmness, self.actor(features), self.critic(features).squeeze(1)

    def export(self, sharpness: float) -> tuple[list[str], dict[str, Array]]:
        layers, weights = export([*self.trunk, self.actor])
        for name in ("weight", "bias"):
            weights[f"{len(layers) - 1}.{name}"] *= sharpness
        own = {name: copied(tensor) for name, tensor in self.memory.state_dict().items()}
        return after_first("stacks", own, layers, weights)

"""The tiny teams that this homework's probes share."""

import itertools
from typing import Any

import numpy as np
from numpy.random import RandomState
from torch import Tensor, nn

from autograder.checks.inputs import draw
from autograder.probes import Inputs
from infrastructure.agent import Array, State

LEFT, UNEQUAL = "when an agent has left", "when agents have different numbers of actions"
SEQUENCES, TWINS = "with more than one leading axis", "with more than one critic"


def available_of(*sizes: int) -> Array:
    return np.arange(max(sizes)) < np.array(sizes)[:, None]


def alive_of(*shape: int) -> Array:
    """Flags in which every third entry, from the second, has left."""
    return (np.arange(np.prod(shape)) % 3 != 1).reshape(shape)


def draw_obs(rng: RandomState, alive: Array) -> Array:
    """One number and the flag. The number stays where an agent has left, to show if it is used."""
    return np.stack([draw(rng, *alive.shape), alive], axis=-1)


def draw_choices(rng: RandomState, sizes: tuple[int, ...], *leading: int) -> Array:
    return np.stack([rng.randint(size, size=leading) for size in sizes], axis=-1)


def layer(given: Inputs, name: str) -> Any:
    """A linear layer for each agent, from its `[A, inputs, outputs]` weight and `[A, outputs]` bias."""
    weight, bias = given[f"{name}'s weight"], given[f"{name}'s bias"]
    return lambda inputs: (inputs.unsqueeze(-2) @ weight).squeeze(-2) + bias


def draw_layer(rng: RandomState, name: str, agents: int, inputs: int, outputs: int) -> Inputs:
    weight = draw(rng, agents, inputs, outputs, scale=0.6)
    return {f"{name}'s weight": weight, f"{name}'s bias": draw(rng, agents, outputs, scale=0.6)}


def parameter(values: Tensor) -> nn.Parameter:
    return nn.Parameter(values.detach().clone())


def choices(given: Inputs, *noises: str) -> Any:
    """Soft samples, which have no ties to break, and whose noise is half of these inputs in turn."""
    from hw7_multi_agent.policies.moves import Choices

    moves: Any = Choices(given["available"], temperature=1.5, hard=False)
    turns = itertools.cycle(noises)
    moves.noise = lambda like: given[next(turns)].clone()
    moves.relaxed = lambda logits, noise: Choices.relaxed(moves, logits, noise / 2)
    return moves


def logits_of(features: Tensor, weight: Tensor, available: Tensor) -> Tensor:
    """[..., A] features times an `[A, U]` weight."""
    return (features.unsqueeze(-1) * weight).masked_fill(~available, -1e9)


def values_of(features: Tensor, joint: Tensor, weight: Tensor) -> Tensor:
    """Q_ki = tanh(weight_ki · joint_i + features_ki), for `[..., K, A]` features and a `[K, A, A, U]` weight."""
    return ((joint.unsqueeze(-4) * weight).sum(dim=(-2, -1)) + features).tanh().movedim(-2, 0)


def recurrent_actor(given: Inputs, name: str = "actor's weight") -> Any:
    """m′_i = tanh(obs_i + m_i × w_i0 + the mean m / 2), and the logits are m′_i × w_i."""
    from hw7_multi_agent.models.recurrent import Recurrent

    class Actor(Recurrent):
        def __init__(self) -> None:
            super().__init__()
            self.weight, self.state_shapes = parameter(given[name]), {"memory": (len(given[name]),)}

        def forward(self, obs: Tensor, state: State) -> tuple[Tensor, State]:
            heard = state["memory"].mean(dim=-1, keepdim=True) / 2
            memory = (obs[..., 0] + state["memory"] * self.weight[:, 0] + heard).tanh()
            return logits_of(memory, self.weight, given["available"]), {"memory": memory}

    return Actor()

"""The returns of random and scripted teams on homework 7's tasks, which its targets are set between."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from infrastructure.agent import Array
from infrastructure.envs.array_tasks import ArrayEnvs
from infrastructure.envs.teams import TeamEnvs
from infrastructure.envs.teams.junction import GAS, Junction
from infrastructure.envs.teams.particles import PUSHES, Particles, Speaker
from infrastructure.envs.teams.spaces import TeamSpaces

EPISODES = 20_000
SHARE_OF_GAP = 0.8
LOOKAHEAD = 0.2  # In seconds: the best of those tried on Spread, from 0.1 to 0.4.

Team = Callable[[Any], Array]
"""A task's state → the joint action in each of its copies."""


def steer(task: Particles, offsets: Array) -> Array:
    """For each agent, the push whose velocity would bring it closest to its `[N, A]` offset in `LOOKAHEAD`."""
    velocities = task.velocities[..., None] + PUSHES / 2
    return abs(offsets[..., None] - LOOKAHEAD * velocities).argmin(axis=-1)


def go_to_landmarks(task: Particles, chosen: Array) -> Array:
    """Steer each agent to the landmark that `chosen`, [N, A], gives it."""
    offsets = task.offsets()[..., task.agents :]
    return steer(task, np.take_along_axis(offsets, chosen[..., None], axis=-1).squeeze(-1))


def share_out_landmarks(task: Particles) -> Array:
    """At each step, take the assignment of agents to landmarks that has the least total distance."""
    offsets, agents = task.offsets()[..., task.agents :], np.arange(task.agents)
    assignments = np.array(list(itertools.permutations(agents)))
    best = assignments[abs(offsets)[:, agents, assignments].sum(axis=-1).argmin(axis=-1)]
    return go_to_landmarks(task, best)


def head_for_the_nearest(task: Particles) -> Array:
    """Each agent goes to its nearest landmark, even if another agent is there."""
    return go_to_landmarks(task, abs(task.offsets()[..., task.agents :]).argmin(axis=-1))


def never_brake(task: Junction) -> Array:
    return np.full(task.cells.shape, GAS)


def listener_who_confuses(count: int) -> Team:
    """If the goal is among the first `count` landmarks, the listener goes to their middle, and else to the goal."""

    def team(task: Speaker) -> Array:
        weights = np.eye(3)
        weights[:count, :count] = 1 / count
        offsets = (task.offsets()[..., 2:] * weights[task.goals, None]).sum(axis=-1)
        return steer(task, offsets) * [0, 1]  # The speaker's word does not matter.

    return team


def mean_return(name: str, *options: str, team: Team | None = None, episodes: int = EPISODES) -> float:
    """With no `team`, actions are uniformly random."""
    envs, rng, total = TeamEnvs(name, options).envs(episodes), np.random.default_rng(0), 0.0
    assert isinstance(envs, ArrayEnvs)
    assert isinstance(envs.spaces, TeamSpaces)
    sizes = envs.spaces.action_sizes
    envs.reset([0])
    for _ in range(envs.time_limit):
        actions = team(envs.task) if team else rng.integers(sizes, size=(episodes, len(sizes)))
        total += envs.spaces.score(envs.step(actions).rewards).mean()
    return float(total)


def spread_scale(*options: str, episodes: int = EPISODES) -> tuple[float, float, float]:
    """A random team's return, the scripted one's, and the return that closes `SHARE_OF_GAP` between them."""
    random, scripted = (
        mean_return("course/Spread-v0", *options, team=team, episodes=episodes)
        for team in (None, share_out_landmarks)
    )
    return random, scripted, random + SHARE_OF_GAP * (scripted - random)


def scripts_on_sarnets_tasks() -> dict[str, float]:
    """Sharing out six landmarks tries 720 assignments at each step, so these play fewer episodes."""
    teams: dict[str, list[Team | None]] = {
        "Junction": [None, never_brake],
        "Navigation": [None, head_for_the_nearest, share_out_landmarks],
    }
    return {
        f"{task}, {team.__name__ if team else 'random'}": mean_return(
            f"course/{task}-v0", team=team, episodes=500
        )
        for task, own in teams.items()
        for team in own
    }


def main() -> None:
    for option in ("N=2", "N=3"):
        random, scripted, target = spread_scale(option)
        print(f"Spread, {option}: random {random:.2f}, scripted {scripted:.2f}, target {target:.2f}")
    print(f"Speaker: random {mean_return('course/Speaker-v0'):.2f}")
    for count in (3, 2, 1):
        scripted = mean_return("course/Speaker-v0", team=listener_who_confuses(count))
        print(f"Speaker, with {4 - count} of 3 words in use: {scripted:.2f}")
    for name, value in scripts_on_sarnets_tasks().items():
        print(f"{name}: {value:.1f}")


if __name__ == "__main__":
    main()

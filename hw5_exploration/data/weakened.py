"""Datasets of mixed quality for continuous actions, recorded from an expert whose motors have a random strength."""

import numpy as np
import torch

from infrastructure.agent import Agent, Array, Decision, State
from infrastructure.config import Config
from infrastructure.datasets import Dataset, record_episodes
from infrastructure.datasets.recording import cached, uncached
from infrastructure.errors import CourseError
from infrastructure.experts import Expert, expert_for
from infrastructure.seeds import training_seeds

KINDS = ("unsteady", "steady")
EPISODES = 40
HIGHEST_STRENGTH, NOISE_STD = 1.2, 0.1


class WeakenedExpert(Agent[None]):
    """The expert's action times a uniform random strength, plus Gaussian noise, clipped to the actions' bounds.

    A `steady` one draws the strength once for each episode, and an unsteady one at every step.
    """

    def __init__(self, expert: Expert, *, steady: bool, seed: int) -> None:
        super().__init__()
        self.expert, self.steady, self.rng = expert, steady, np.random.default_rng(seed)

    def initial_state(self, num_envs: int) -> State:
        return {"strength": torch.from_numpy(self.rng.uniform(0, HIGHEST_STRENGTH, (num_envs, 1)))}

    def act(self, obs: Array, state: State, *, deterministic: bool = False) -> Decision:
        strength = (state if self.steady else self.initial_state(len(obs)))["strength"].numpy()
        actions = self.rng.normal(strength * self.expert(obs), NOISE_STD)
        return Decision(
            actions.clip(self.expert.card["low"], self.expert.card["high"]).astype(np.float32), state
        )


def weakened_data(kind: str, config: Config, episodes: int, *, seed: int) -> Dataset:
    """Record one of the `KINDS` of dataset on this config's task, or take it from the cache of demonstrations."""
    expert = expert_for(config.env)
    if expert.card["output"] == "argmax":
        raise CourseError(f"The {kind} dataset needs continuous actions, and {config.env} has discrete ones.")

    def record() -> Dataset:
        agent = WeakenedExpert(expert, steady=kind == "steady", seed=seed)
        return record_episodes(agent, config.make_envs, training_seeds(seed, episodes, env_steps=0))

    if config.env_options or config.wrappers:  # A wrapper's code may change, so nothing is cached.
        return uncached(record, expert, config.make_envs)
    settings = f"{config.max_episode_steps} {HIGHEST_STRENGTH} {NOISE_STD}"
    return cached(record, expert, name=f"{kind}-{episodes}-seed{seed}", settings=settings)

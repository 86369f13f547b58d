"""Records a dataset from an exploring agent's training episodes, a random policy, a weakened expert, or several."""

import argparse
import copy
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from hw5_exploration.data.sources import thinned
from hw5_exploration.data.weakened import KINDS, weakened_data
from hw5_exploration.presets import PRESETS
from infrastructure.agent import Agent, Array, Decision, State
from infrastructure.commands.flags import MAX_SEED
from infrastructure.config import Config
from infrastructure.datasets import Dataset, concatenate, record_episodes, save_dataset
from infrastructure.envs import Envs, EnvStep, Spaces
from infrastructure.errors import CourseError, unknown
from infrastructure.rl_trainer import Trainer
from infrastructure.rollout import RolloutBuffer, Transition
from infrastructure.seeds import training_seeds

EXPLORER, CHEETAH = "rnd_medium_roaming", "iql_halfcheetah"


class RecordedEnvs:
    """A wrapper of `Envs` that records every raw transition, with no intrinsic reward and no normalisation."""

    def __init__(self, envs: Envs) -> None:
        self.envs, self.num_envs, self.spaces = envs, envs.num_envs, envs.spaces
        self.buffer = RolloutBuffer(torch.device("cpu"))

    def reset(self, seeds: Sequence[int] | None = None) -> Array:
        self._obs = self.envs.reset(seeds)
        return self._obs

    def step(self, actions: Array) -> EnvStep:
        step = self.envs.step(actions)
        outcome = step.rewards, step.next_obs, step.terminated, step.truncated
        self.buffer.add(Transition(self._obs, actions, *outcome))
        self._obs = step.obs
        return step

    def close(self) -> None:
        self.envs.close()


class RandomAgent(Agent[None]):
    def __init__(self, spaces: Spaces, seed: int) -> None:
        super().__init__()
        self.space = copy.deepcopy(spaces.actions)
        self.space.seed(seed)

    def act(self, obs: Array, state: State, *, deterministic: bool = False) -> Decision:
        return Decision(np.array([self.space.sample() for _ in obs]), state)


def random_data(config: Config, episodes: int, *, seed: int) -> Dataset:
    with closing(config.make_envs(1)) as envs:
        agent = RandomAgent(envs.spaces, seed)
    return record_episodes(agent, config.make_envs, training_seeds(seed, episodes, env_steps=0))


def explored_data(config: Config, episodes: int, *, seed: int) -> Dataset:
    """Train an agent, and keep `episodes` of its training episodes, evenly spaced from its first to its last."""
    trainer = Trainer(config, seed=seed)
    trainer.envs = recorded = RecordedEnvs(trainer.envs)
    with closing(recorded):
        trainer.train()
    rollout = recorded.buffer.take()
    ended = (rollout.terminated | rollout.truncated).numpy()
    # False on episodes that were still running.
    is_whole = np.logical_or.accumulate(ended[::-1])[::-1].copy()
    whole = Dataset.from_rollout(replace(rollout, valid=torch.from_numpy(is_whole))).episodes()
    _, last_steps = np.nonzero(ended.T)
    return thinned(concatenate([whole[index] for index in np.argsort(last_steps, kind="stable")]), episodes)


def parsed(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new file, whose name ends in .safetensors")
    parser.add_argument(
        "--preset",
        help=f"the preset to train and record, on its task (default {EXPLORER}; for an expert, {CHEETAH})",
    )
    parser.add_argument(
        "--explored",
        type=int,
        help="how many of its training episodes to keep (default 100; for an expert, 0)",
    )
    parser.add_argument(
        "--random", type=int, default=0, help="how many random episodes to put before them (default 0)"
    )
    for kind, when in zip(KINDS, ("at every step", "once an episode"), strict=True):
        about = f"how many episodes of the task's expert, with a strength that is drawn {when} (default 0)"
        parser.add_argument(f"--{kind}", type=int, default=0, help=about)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    has_expert = args.unsteady or args.steady
    args.preset = args.preset or (CHEETAH if has_expert else EXPLORER)
    if args.explored is None:
        args.explored = 0 if has_expert else 100
    return args


def main(arguments: Sequence[str] | None = None) -> int:
    args = parsed(arguments)
    if args.preset not in PRESETS:
        raise unknown("preset", args.preset, PRESETS)
    if args.explored and hasattr(PRESETS[args.preset], "data"):
        raise CourseError(
            f"{args.preset} learns from a dataset. Choose one that explores, such as {EXPLORER}."
        )
    plan: list[tuple[Callable[..., Dataset], int]] = [
        (random_data, args.random),
        (explored_data, args.explored),
    ]
    plan += [(partial(weakened_data, kind), getattr(args, kind)) for kind in KINDS]
    counts = [count for _, count in plan]
    if min(counts) < 0 or not any(counts):
        raise CourseError(
            "--explored, --random, --unsteady and --steady must be at least 0, and one of them above 0."
        )
    if not 0 <= args.seed <= MAX_SEED:
        raise CourseError(f"A seed must be between 0 and {MAX_SEED}, not {args.seed}.")
    if args.out.suffix.lower() != ".safetensors":
        raise CourseError(f"Cannot save a dataset as {args.out}: its name must end in .safetensors.")
    if args.out.exists():
        raise CourseError(f"{args.out} already exists. Choose another name, so that it is not lost.")

    torch.set_num_threads(1)
    data = concatenate(
        [record(PRESETS[args.preset], count, seed=args.seed) for record, count in plan if count]
    )
    save_dataset(data, args.out)
    returns = data.returns()
    print(
        f"Wrote {args.out}: {len(returns)} episodes, {len(data):,} steps, mean return {returns.mean():.2f}."
    )
    return 0

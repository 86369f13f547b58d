"""Race our presets against Stable-Baselines3's tuned settings, to the first policy that reaches the target.

At fixed steps the clock stops, and the deterministic policy plays the same 20 episodes on either side.
Each result is kept in runs/time_to_target.json, so a second command runs only what is missing.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from benchmarks.learning import all_presets
from infrastructure.agent import Array
from infrastructure.files import read_text, write_json
from infrastructure.rl_trainer import Trainer
from infrastructure.seeds import evaluation_seeds
from infrastructure.terminal import exit_status

RESULTS = Path("runs/time_to_target.json")
STEPS_BETWEEN_TRIES = {"ppo_cartpole": 2048, "dqn_cartpole": 2048, "sac_pendulum": 256}
EPISODES = 20


class Reached(Exception):
    """Ends a run from inside its loop."""


@dataclass
class Referee:
    """Keeps the clock, which counts CPU seconds of training alone."""

    env_id: str
    target: float
    period: int
    seed: int
    seconds: float = 0.0
    steps: int = 0
    best: float = -math.inf

    def time(self, train: Callable[[], object]) -> dict[str, Any]:
        self._since = time.process_time()
        try:
            train()
            self.seconds += time.process_time() - self._since
        except Reached:
            pass
        return {
            "cpu_s": self.seconds,
            "steps": self.steps,
            "return": self.best,
            "reached": self.best >= self.target,
        }

    def look(self, steps: int, act: Callable[[Array], Array], *, is_last: bool = False) -> None:
        is_due, self.steps = steps // self.period > self.steps // self.period, steps
        if is_due or is_last:
            self.seconds += time.process_time() - self._since
            self.best = max(self.best, self._mean_return(act))
            if self.best >= self.target:
                raise Reached
            self._since = time.process_time()

    def _mean_return(self, act: Callable[[Array], Array]) -> float:
        envs = gym.make_vec(self.env_id, EPISODES, vectorization_mode="sync")
        obs, _ = envs.reset(seed=list[int | None](evaluation_seeds(self.seed, EPISODES)))  # type: ignore[arg-type]
        totals, running = np.zeros(EPISODES), np.ones(EPISODES, dtype=bool)
        while running.any():
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                obs, rewards, terminated, truncated, _ = envs.step(act(obs))
            totals += rewards * running
            running &= ~(terminated | truncated)
        return fmean(totals)


def ours(name: str, referee: Referee) -> dict[str, Any]:
    trainer = Trainer(all_presets([2, 3])[name], seed=referee.seed)
    trainer.measuring = False
    agent, set_progress = trainer.agent, trainer.agent.set_progress

    def act(obs: Array) -> Array:
        return agent.act(trainer.normalizer.obs(obs), {}, deterministic=True).actions

    def at_each_turn(progress: float) -> None:
        set_progress(progress)
        referee.look(trainer.env_steps, act)

    agent.set_progress = at_each_turn  # type: ignore[method-assign]

    def train() -> None:
        trainer.train()
        referee.look(trainer.env_steps, act, is_last=True)  # A preset may stop itself between two tries.

    return referee.time(train)


def peer(name: str, referee: Referee) -> dict[str, Any]:
    from benchmarks import peer_sb3

    workload = peer_sb3.WORKLOADS[name]
    model = peer_sb3.make_model(
        workload, peer_sb3.make_env(workload, referee.seed, training=True), referee.seed
    )
    train = model.train  # type: ignore[attr-defined]

    def train_and_look(*args: Any, **kwargs: Any) -> None:
        train(*args, **kwargs)
        referee.look(model.num_timesteps, lambda obs: model.predict(obs, deterministic=True)[0])

    model.train = train_and_look  # type: ignore[attr-defined]
    return referee.time(lambda: model.learn(workload.steps))


SIDES = {"peer": peer, "ours": ours}


def result(side: str, name: str, seed: int) -> dict[str, Any]:
    def stored() -> dict[str, Any]:
        return json.loads(read_text(RESULTS)) if RESULTS.exists() else {}

    if (key := f"{side} {name} {seed}") not in stored():
        preset = all_presets([2, 3])[name]
        assert preset.target_return is not None
        outcome = SIDES[side](
            name, Referee(preset.env, preset.target_return, STEPS_BETWEEN_TRIES[name], seed)
        )
        write_json(RESULTS, stored() | {key: outcome})
    return stored()[key]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--presets", nargs="+", choices=STEPS_BETWEEN_TRIES, default=list(STEPS_BETWEEN_TRIES)
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Preset | Side | Reached | Median steps | Best return, by seed | CPU seconds, by seed | Median |")
    print("|---|---|---|---|---|---|---|")
    for name in args.presets:
        turns = [{side: result(side, name, seed) for side in args.sides} for seed in args.seeds]
        medians = {}
        for side in args.sides:
            runs = [turn[side] for turn in turns]
            # A run that never arrives counts with its whole time, which can only flatter it.
            medians[side] = median(run["cpu_s"] for run in runs)
            returns = ", ".join(f"{run['return']:.0f}" for run in runs)
            seconds = ", ".join(f"{run['cpu_s']:.1f}" for run in runs)
            reached, steps = sum(run["reached"] for run in runs), median(run["steps"] for run in runs)
            cells = [
                side,
                f"{reached} of {len(runs)}",
                f"{steps:,.0f}",
                returns,
                seconds,
                f"{medians[side]:.1f}",
            ]
            print(f"| `{name}` | {' | '.join(cells)} |")
        if len(medians) == 2:
            print(f"| `{name}` | ratio | | | | | **{medians['peer'] / medians['ours']:.1f}×** |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))

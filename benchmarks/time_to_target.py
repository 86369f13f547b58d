"""Race our presets against Stable-Baselines3 and SBX, with the Zoo's settings, to a given return.

At fixed steps the clock stops, and the deterministic policy plays the same 20 episodes on every side.
Each result is kept in runs/races.json, so a second command runs only what is missing.
The exit status is 1 if we are not as many times sooner as a race's goal asks.
"""

import argparse
import importlib.util
import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import torch

from benchmarks.learning import fresh_seeds
from benchmarks.referee import Referee, Result
from infrastructure.agent import Array
from infrastructure.errors import CourseError
from infrastructure.files import read_versioned_json, write_json
from infrastructure.homeworks import all_presets
from infrastructure.rl_trainer import Trainer
from infrastructure.terminal import exit_status
from infrastructure.tracking.bands import settings_digest

RESULTS = Path("runs/races.json")
PEERS = {"peer": "stable_baselines3", "sbx": "sbx"}  # Each is also the name of the extra that installs it.


class Race(NamedTuple):
    workload: str  # The peers' settings, in `peer_sb3.WORKLOADS`.
    target: float
    steps_between_tries: int
    goals: Mapping[str, float] = {}  # How many times sooner than each peer our preset should arrive.


RACES = {
    "pqn_cartpole": Race("dqn_cartpole", 475, 2048, {"peer": 10, "sbx": 5}),
    "ppo_lunarlander": Race("ppo_lunarlander", 242, 16_384, {"peer": 10, "sbx": 5}),
    "ppo_halfcheetah_long": Race("ppo_halfcheetah", 5800, 32_768, {"peer": 5, "sbx": 3}),
    "ppo_cartpole": Race("ppo_cartpole", 475, 2048),
    "dqn_cartpole": Race("dqn_cartpole", 475, 2048),
    "sac_pendulum": Race("sac_pendulum", -200, 256),
}


def ours(name: str, referee: Referee) -> Result:
    trainer = Trainer(all_presets([2, 3])[name], seed=referee.seed)
    trainer.measuring = False
    agent, set_progress = trainer.agent, trainer.agent.set_progress

    def act(obs: Array) -> Array:
        return agent.act(trainer.normalizer.obs(obs.astype("float32")), {}, deterministic=True).actions

    def at_each_turn(progress: float) -> None:
        set_progress(progress)
        referee.look(trainer.env_steps, act)

    agent.set_progress = at_each_turn  # type: ignore[method-assign]

    def train() -> None:
        trainer.train()
        referee.look(trainer.env_steps, act, is_last=True)

    return referee.time(train)


def peer(side: str, workload_name: str, referee: Referee) -> Result:
    from benchmarks import peer_sb3

    workload = peer_sb3.WORKLOADS[workload_name]
    if side == "sbx":
        from benchmarks.peer_sbx import in_jax

        workload = in_jax(workload)
    env: Any = peer_sb3.make_env(workload, referee.seed, training=True)
    model: Any = peer_sb3.make_model(workload, env, referee.seed)
    update = model.train

    def act(obs: Array) -> Array:
        return model.predict(env.normalize_obs(obs) if workload.normalize else obs, deterministic=True)[0]

    def update_and_look(*args: Any, **kwargs: Any) -> None:
        update(*args, **kwargs)
        referee.look(model.num_timesteps, act)

    model.train = update_and_look

    def train() -> None:
        model.learn(workload.steps)
        referee.look(model.num_timesteps, act, is_last=True)

    return referee.time(train)


def result(side: str, name: str, seed: int, give_up: float = math.inf) -> Result:
    def stored() -> dict[str, Any]:
        return read_versioned_json(RESULTS, 1) if RESULTS.exists() else {"format": 1}

    preset, race = all_presets([2, 3])[name], RACES[name]
    settings = f"{name} {settings_digest(preset)}" if side == "ours" else race.workload
    most_seconds = math.inf if side == "ours" else give_up
    key = f"{side} {settings} {seed}"
    key_if_stopped = f"{key} within {most_seconds:g}"  # Such a result holds for its own limit alone.
    if known := stored().get(key) or stored().get(key_if_stopped):
        return Result(**known)
    referee = Referee(preset.env, race.target, race.steps_between_tries, seed, most_seconds)
    outcome = ours(name, referee) if side == "ours" else peer(side, race.workload, referee)
    was_stopped = not outcome.reached and outcome.cpu_s >= most_seconds
    write_json(RESULTS, stored() | {key_if_stopped if was_stopped else key: outcome._asdict()})
    return outcome


def median_seconds(side: str, results: Sequence[Result]) -> float:
    """A peer that never arrives counts with its whole time, which flatters it. Our own run counts as endless."""
    return median(own.cpu_s if own.reached or side != "ours" else math.inf for own in results)


def table_rows(name: str, by_side: Mapping[str, Sequence[Result]]) -> tuple[list[str], bool]:
    """A row for each side of a race, and whether we met its goals."""
    rows, is_met = [], True
    for side, results in by_side.items():
        seconds, sooner = median_seconds(side, results), ""
        if side != "ours" and "ours" in by_side:
            ratio = seconds / median_seconds("ours", by_side["ours"])
            goal = RACES[name].goals.get(side)
            bound = "" if all(own.reached for own in results) else "at least "
            sooner = f"{bound}**{ratio:.1f}×**" + (f" (goal {goal:g}×)" if goal else "")
            is_met &= ratio >= (goal or 0)
        cells = [
            f"`{name}`",
            side,
            f"{sum(own.reached for own in results)} of {len(results)}",
            f"{median(own.steps for own in results):,.0f}",
            ", ".join(f"{own.best_return:.0f}" for own in results),
            ", ".join(f"{own.cpu_s:.1f}" for own in results),
            f"{seconds:.1f}",
            sooner,
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return rows, is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    with_goals = [name for name, race in RACES.items() if race.goals]
    parser.add_argument("--presets", nargs="+", choices=RACES, default=with_goals)
    parser.add_argument("--seeds", type=int, nargs="+", default=fresh_seeds(3))
    parser.add_argument("--sides", nargs="+", choices=[*PEERS, "ours"], default=[*PEERS, "ours"])
    parser.add_argument(
        "--give-up",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="stop a peer at its first try after this much CPU time. A ratio may then be only a lower bound",
    )
    args = parser.parse_args()
    for side in PEERS.keys() & args.sides:
        if importlib.util.find_spec(PEERS[side]) is None:
            raise CourseError(f'The side {side} needs pip install ".[{side}]". Or leave it out of --sides.')
    torch.set_num_threads(1)

    print(
        "| Preset | Side | Reached | Median steps | Best return | CPU seconds | Median | We are sooner by |"
    )
    print("|---" * 8 + "|")
    all_met = True
    for name in args.presets:
        turns = [{side: result(side, name, seed, args.give_up) for side in args.sides} for seed in args.seeds]
        rows, is_met = table_rows(name, {side: [turn[side] for turn in turns] for side in args.sides})
        all_met &= is_met
        print("\n".join(rows), flush=True)
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(exit_status(main))

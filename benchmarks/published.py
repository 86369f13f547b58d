"""Print the table of docs/results.md: our returns on tasks from the literature, beside the published ones.

It trains the runs that `benchmarks.learning` has not kept. The exit status is 1 if a preset reaches its goal
on fewer than 4 seeds in 5, if a run takes longer than its limit, or if one is missing.
"""

import argparse
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import median

from matplotlib.figure import Figure

from benchmarks.learning import as_cell, count_reached, finished_run, fresh_seeds, is_reliable, seeds_for
from benchmarks.summary import kept_runs
from hw2_policy_gradient.published_presets import PUBLISHED_PRESETS
from infrastructure.config import Config
from infrastructure.envs import make_env
from infrastructure.errors import ROOT, CourseError, unknown
from infrastructure.homeworks import all_presets
from infrastructure.logger import read_metrics
from infrastructure.terminal import exit_status
from infrastructure.tracking.plotting import Curve, draw_curves, save_figure
from infrastructure.tracking.run_folder import RunFolder, RunRecord

FIGURE = ROOT / "docs/figures/results.png"
RANDOM_EPISODES = 200
TIMES_RANDOM = 3


@dataclass(frozen=True)
class Result:
    """What a preset must do.

    Attributes:
        goal: the return to reach. None asks for `TIMES_RANDOM` times random play's, on each of the preset's tasks.
        minutes: the most CPU time that its training may take.
        published: the nearest published return, with its source, and its steps where the source gives them.
        seeds: how many, if not the usual number.
    """

    goal: float | None
    minutes: float
    published: str = ""
    seeds: int | None = None


RESULTS = {
    "ppo_lunarlander": Result(242, 3, "242 (Zoo, 1M)"),
    "pqn_lunarlander": Result(200, 10, "154 (Zoo's DQN, 100k)"),
    "sac_lunarlander": Result(260, 10, "260 (Zoo, 500k)"),
    "ppo_hopper_long": Result(2400, 15, "2410 (Zoo, 1M); 2383 (CleanRL, 1M)"),
    "ppo_walker2d_long": Result(3400, 15, "3479 (Zoo, 1M); 2288 (CleanRL, 1M)"),
    "ppo_halfcheetah_long": Result(5800, 15, "5819 (Zoo, 1M); 1443 (CleanRL, 1M)"),
    "ppo_doorkey": Result(0.9, 3, "0.96 on the smaller 5x5 (Zoo, 100k)"),
    "pqn_cartpole": Result(475, 20 / 60, "500 (Zoo's DQN, 50k)"),
    "pqn_breakout": Result(20, 10, "28 (gymnax's PPO)"),
    "ppo_breakout": Result(15, 10, "28 (gymnax)"),
    "episodic_keycorridor": Result(0.85, 3, "0.95 on the smaller S3R1 (Zoo's PPO, 500k)"),
    "impala_minatar_long": Result(None, 30, seeds=5),
    "ppo_pong_long": Result(0, 90, "21 (Zoo, 10M)", seeds=1),
}
COLUMNS = "Preset | Published | Goal | Our return, by seed | Steps | Minutes (limit) | Met"


def seeds_of(name: str, preset: Config) -> range:
    count = RESULTS[name].seeds
    return fresh_seeds(count) if count else seeds_for(name, preset)


def random_return(env_id: str, episodes: int = RANDOM_EPISODES) -> float:
    """The mean return of uniformly random actions."""
    total = 0.0
    with closing(make_env(env_id)) as env:
        env.action_space.seed(0)
        for seed in range(episodes):
            env.reset(seed=seed)
            terminated = truncated = False
            while not (terminated or truncated):
                _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
                total += float(reward)
    return total / episodes


def goals_of(result: Result, preset: Config) -> dict[str, float]:
    """The return to reach on each of the preset's tasks."""
    if result.goal is not None:
        return {preset.env: result.goal}
    return {task: TIMES_RANDOM * random_return(task) for task in preset.tasks()}


def rows_of(
    name: str, result: Result, goals: Mapping[str, float], records: Sequence[RunRecord], *, seeds: int
) -> tuple[list[str], bool]:
    """A row of the table for each task, and whether all are met. `seeds` is how many records there should be."""
    minutes = max((record.cpu_s for record in records), default=0) / 60
    steps = median(record.steps for record in records) if records else 0
    rows, all_met = [], True
    for task, goal in goals.items():
        returns = [record.eval_returns.get(task, record.eval_return) for record in records]
        reached = count_reached(returns, goal)
        faults = {
            "runs missing": len(records) < seeds,
            "return too low": not is_reliable(reached, len(records)),
            "too slow": minutes > result.minutes,
        }
        found = ", ".join(fault for fault, is_found in faults.items() if is_found)
        all_met &= not found
        cells = [
            f"`{name}` on {task}",
            result.published,
            f"{goal:.4g}",
            ", ".join(map(as_cell, returns)),
            f"{steps / 1e6:.2g}M" if records else "",
            f"{minutes:.2g} ({result.minutes:.2g})" if records else f"({result.minutes:.2g})",
            f"**no**: {found}" if found else "yes",
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return rows, all_met


def runs_of(name: str, preset: Config, *, train: bool) -> list[RunFolder]:
    """A preset's runs on its fresh seeds. Without `train`, any that is not kept is left out."""
    kept = {record.seed for record in kept_runs(name, preset)}
    return [finished_run(name, preset, seed) for seed in seeds_of(name, preset) if train or seed in kept]


def draw(*, train: bool) -> Figure:
    """The training returns of homework 2's presets, in two rows of panels."""
    runs = {
        name: own for name, preset in PUBLISHED_PRESETS.items() if (own := runs_of(name, preset, train=train))
    }
    if not runs:
        raise CourseError("There is no kept run to draw. Leave out --kept to train them.")
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    for place, (name, folders) in enumerate(runs.items(), start=1):
        axes = figure.add_subplot(2, math.ceil(len(runs) / 2), place)
        curves = [Curve(name, read_metrics(folder.metrics), RESULTS[name].goal) for folder in folders]
        draw_curves(axes, curves, title=f"{name}, {len(curves)} seed{'s' * (len(curves) > 1)}")
        axes.legend_ = None
    return figure


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="the default is the whole table")
    parser.add_argument("--kept", action="store_true", help="train nothing, and use only the kept runs")
    parser.add_argument(
        "--figure", action="store_true", help="draw homework 2's curves in place of the table"
    )
    args = parser.parse_args(arguments)
    for name in set(args.presets) - RESULTS.keys():
        raise unknown("preset of the table", name, RESULTS)
    if args.figure:
        save_figure(draw(train=not args.kept), FIGURE)
        print(FIGURE.relative_to(ROOT))
        return 0

    print(f"| {COLUMNS} |\n" + "|---" * len(COLUMNS.split("|")) + "|")
    presets, missed = all_presets(), False
    for name in args.presets or RESULTS:
        result, preset = RESULTS[name], presets[name]
        records = [folder.read() for folder in runs_of(name, preset, train=not args.kept)]
        seeds = len(seeds_of(name, preset))
        rows, is_met = rows_of(name, result, goals_of(result, preset), records, seeds=seeds)
        print("\n".join(rows), flush=True)
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))

"""Run Stable-Baselines3 and our trainer in turns, each in a fresh process, and print the ratios.

The exit status is 1 if a target is missed. It needs Linux or macOS, for the peak memory.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any

from infrastructure.errors import CourseError
from infrastructure.terminal import exit_status

# For each workload, its steps and the ratio to reach. The steps keep a round to a few minutes.
ON_CPU = {
    "ppo_cartpole": (20_480, 2.5),
    "a2c_cartpole": (40_000, 2.5),
    "dqn_cartpole": (5120, 2.5),
    "ppo_halfcheetah": (3072, 2.0),
    "sac_pendulum": (600, 1.5),
    "td3_pendulum": (10_600, 1.5),
    "sac_halfcheetah": (10_600, 1.5),
}
ON_GPU = {"sac_halfcheetah": (30_000, 4.0), "dqn_pong": (40_000, 2.0)}


def measure(script: str, flags: list[str]) -> dict[str, Any]:
    """A script's line of JSON, with its peak memory in MB."""
    command = [sys.executable, str(Path(__file__).with_name(script)), *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise CourseError(f'{script} failed. The peer needs: pip install ".[peer]"')
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(printed.splitlines()[-1]) | {"peak_mb": megabytes}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=ON_CPU | ON_GPU)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side, on seeds from 0")
    parser.add_argument("--steps", type=int, help="in place of each workload's own")
    parser.add_argument("--gpu", action="store_true", help="both sides on cuda, and ours with its graph")
    args = parser.parse_args()
    plans = ON_GPU if args.gpu else ON_CPU
    if absent := set(args.workloads or ()) - plans.keys():
        raise CourseError(f"{absent.pop()} has no target on this device.")

    print("| Workload | Steps | Gradient steps | Seconds | Ratio (range) | Target | Peak MB | Return |")
    print("|---|---|---|---|---|---|---|---|")
    missed = False
    for name in args.workloads or plans:
        steps, target = plans[name]
        turns = []
        for seed in range(args.rounds):
            flags = [name, f"--steps={args.steps or steps}", f"--seed={seed}", *["--device=cuda"] * args.gpu]
            turns.append(
                (measure("peer_sb3.py", flags), measure("throughput.py", flags + ["--cuda-graph"] * args.gpu))
            )
        # On one thread, CPU seconds are the wall seconds that nobody else took.
        clock = "wall_s" if args.gpu else "cpu_s"
        ratios = [peer[clock] / ours[clock] for peer, ours in turns]
        peer, ours = (
            {key: median(run[key] for run in side) for key in side[0] if key != "workload"}
            for side in zip(*turns, strict=True)
        )
        both = {
            key: f"{peer[key]:,.{int(key == clock)}f} / {ours[key]:,.{int(key == clock)}f}" for key in peer
        }
        ratio = f"**{median(ratios):.2f}×** ({min(ratios):.2f} to {max(ratios):.2f})"
        cells = [
            f"{ours['steps']:,.0f}",
            both["gradient_steps"],
            both[clock],
            ratio,
            f"{target:g}×",
            both["peak_mb"],
            both["eval_return"],
        ]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        missed |= median(ratios) < target or ours["peak_mb"] > peer["peak_mb"]
    print("Each pair is the peer's median, and then ours.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))

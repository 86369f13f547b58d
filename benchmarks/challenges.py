"""Train each challenge with its shipped settings and with the staff's, and evaluate the saved runs as `grade` would.

Runs are kept, as in `benchmarks.learning`. The exit status is 1 if a shipped run reaches a tier, if the staff's
settings reach the top one on fewer than 4 seeds in 5, if one of their runs takes over 5 minutes, or if their
learning rate alone reaches it, on the first seed.
"""

import argparse
import sys
from contextlib import closing
from statistics import median

from autograder.staff.challenges import challenge_files, tuned_settings
from autograder.staff.grading.intake.archives import on_disk
from autograder.staff.grading.intake.runs import SubmittedCode, find_runs
from autograder.staff.grading.key import load_key
from autograder.staff.grading.marking.challenges import mark_challenge
from autograder.staff.grading.marking.worker import Marker, Setup
from autograder.staff.grading.settings import load_settings
from benchmarks.learning import finished_run
from infrastructure.errors import CourseError
from infrastructure.homeworks import all_presets
from infrastructure.terminal import exit_status
from infrastructure.tracking.challenges import Challenge
from infrastructure.tracking.run_folder import RunFolder

SEEDS = range(100, 105)  # Tune on others.
MOST_MINUTES = 5


def graded_return(folder: RunFolder, challenge: Challenge, marker: Marker) -> float:
    runs = find_runs(list(on_disk(folder.path, (challenge.preset,))), [], SubmittedCode({}, ()), challenge)
    mark, _ = mark_challenge(runs[challenge.preset], marker.key, marker.sandbox)
    if mark.value is None:
        raise CourseError(mark.message)
    print(
        f"{folder.path}: its own evaluation gave {folder.read().score():.4g}. {mark.message}", file=sys.stderr
    )
    return mark.value


def measure(homework: int, seeds: list[int]) -> bool:
    """Print one row of the table, and return whether the challenge meets its targets."""
    settings = load_settings()
    key = load_key(settings, homework)
    assert key.challenge is not None
    challenge = key.challenge.challenge
    name, preset = challenge.preset, all_presets([homework])[challenge.preset]
    shipped = [finished_run(name, preset, seed) for seed in seeds]
    tuned_preset = preset.with_settings(tuned_settings(homework))
    tuned = [finished_run(name, tuned_preset, seed, folder_name=f"{name}_tuned") for seed in seeds]
    rate = {key: value for key, value in tuned_settings(homework).items() if key in ("lr", "lr_schedule")}
    rate_alone = finished_run(name, preset.with_settings(rate), seeds[0], folder_name=f"{name}_rate")
    with closing(Marker(Setup(key.packed, settings.limits, (), allow_no_isolation=True))) as marker:
        low, high = ([graded_return(own, challenge, marker) for own in runs] for runs in (shipped, tuned))
        by_rate = graded_return(rate_alone, challenge, marker)
    at_top = sum(challenge.share_of(value) == 1 for value in high)
    minutes = [folder.read().cpu_s / 60 for folder in tuned]
    cells = [
        str(homework),
        f"`{name}`",
        f"{challenge.budget:,}",
        ", ".join(f"{least:g}" for least in challenge.tiers),
        f"{min(low):.4g} to {max(low):.4g}",
        f"{by_rate:.4g}",
        f"{min(high):.4g} to {max(high):.4g}",
        f"{at_top} of {len(seeds)}",
        f"{median(minutes):.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    takes_tuning = not challenge.share_of(max(low)) and challenge.share_of(by_rate) < 1
    return takes_tuning and at_top >= 0.8 * len(seeds) and max(minutes) <= MOST_MINUTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--hw", type=int, nargs="+", choices=challenge_files(), default=list(challenge_files())
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=list(SEEDS), help="the default is 100 to 104")
    args = parser.parse_args()
    print("| Homework | Preset | Budget | Tiers | Shipped | Rate alone | Staff's | Gold | Minutes |")
    print("|---" * 9 + "|")
    met = [measure(number, args.seeds) for number in args.hw]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(exit_status(main))

"""Time a cold check against importing torch and building an optimiser, and `--watch` from save to verdict."""

import argparse
import subprocess
import sys
import time
from statistics import median

from autograder.references import load_references, select
from infrastructure.errors import ROOT

REPEATS = 5
BASELINE = "import torch; torch.optim.Adam([torch.zeros(1, requires_grad=True)])"


def seconds_to_run(*args: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *args], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def seconds_from_saves(check: list[str], file: str) -> list[float]:
    times = []
    with subprocess.Popen(
        [sys.executable, *check, "--watch"], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8"
    ) as watcher:
        assert watcher.stdout is not None
        verdicts = (line for line in watcher.stdout if line.startswith("Checked at"))
        next(verdicts)
        for _ in range(REPEATS):
            start = time.perf_counter()
            (ROOT / file).touch()
            next(verdicts)
            times.append(time.perf_counter() - start)
        watcher.kill()
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hw", type=int, default=2)
    number, references = parser.parse_args().hw, load_references()
    check = ["-m", "autograder", "check", "--hw", str(number)]
    baseline, cold = zip(
        *((seconds_to_run("-c", BASELINE), seconds_to_run(*check)) for _ in range(REPEATS)), strict=True
    )
    saves = seconds_from_saves(check, references[select(references, [number])[0]].file)
    print(
        f"Medians of {REPEATS}: torch and an optimiser {median(baseline):.2f} s, "
        f"cold check {median(cold):.2f} s, save to verdict {median(saves):.2f} s"
    )
    return int(median(cold) > median(baseline) + 3 or median(saves) > 1)


if __name__ == "__main__":
    sys.exit(main())

"""Draw the handouts' figures from runs on seeds 0 to 4 (0 to 2 for extensions), training any that are missing."""

import argparse
import importlib
import pkgutil
import sys

from benchmarks import figures
from infrastructure.errors import ROOT
from infrastructure.plotting import save_figure
from infrastructure.terminal import exit_status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only the files whose path holds one of these")
    words = parser.parse_args().words
    for module in pkgutil.iter_modules(figures.__path__, f"{figures.__name__}."):
        for file, draw in getattr(importlib.import_module(module.name), "FIGURES", {}).items():
            if any(word in file for word in words):
                save_figure(draw(), ROOT / file)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))

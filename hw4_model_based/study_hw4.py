"""Compare planners on models that are fitted once. `--help` names the studies."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # This tree, not an installed copy.
    from infrastructure.terminal import exit_status

    # Imported in there, so that a syntax error in a student's file is reported plainly.
    sys.exit(exit_status(lambda: importlib.import_module("hw4_model_based.studies").main()))

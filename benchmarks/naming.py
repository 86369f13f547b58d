"""Check answers that a model wrote from the docstrings alone, with no sight of the known mistakes.

Each file in `answers/` is a list of {id, kind, about, code}, where `kind` is `right` or `wrong`, as
labelled by the model that wrote it. Whether a name is *true* takes a reader: `--show` puts each one
beside its author's description. The exit status is 1 if a right answer fails or a wrong one passes.
"""

import argparse
import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from autograder.references import load_references
from autograder.staff.markers import all_blocks
from autograder.staff.variants import edited_files
from autograder.verdicts import judge
from autograder.worker import Worker
from infrastructure.files import read_text
from infrastructure.terminal import exit_status

ANSWERS = Path(__file__).with_name("answers")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(ANSWERS.glob("*.json")))
    parser.add_argument("--show", action="store_true", help="print the name that each wrong answer gets")
    args = parser.parse_args()
    references, blocks = load_references(), all_blocks()
    misjudged = 0
    with closing(Worker()) as worker:
        for file in args.files:
            counts: Counter[str] = Counter()
            for answer in json.loads(read_text(file)):
                block, reference = blocks[answer["id"]], references[answer["id"]]
                verdict = judge(
                    reference, worker.run(block.id, block.file, edited=edited_files(block, answer["code"]))
                )
                if (verdict.status == "pass") != (answer["kind"] == "right"):
                    misjudged += 1
                    outcome = "misjudged"
                    print(f"MISJUDGED {block.id} ({answer['kind']}): {answer['about']}\n{verdict.message}")
                elif verdict.status == "pass":
                    outcome = "passed"
                elif verdict.mistake is None:
                    outcome = "unnamed"
                else:
                    outcome = "known mistake" if "known mistake" in verdict.message else "diagnosed"
                counts[f"{answer['kind']}, {outcome}"] += 1
                if args.show and answer["kind"] == "wrong":
                    print(f"{block.id} [{verdict.mistake}] {answer['about']}")
            print(f"{file.name}: {dict(sorted(counts.items()))}")
    return int(misjudged > 0)


if __name__ == "__main__":
    sys.exit(exit_status(main))

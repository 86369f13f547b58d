"""hw5.balanced_chances"""

import torch

from autograder.staff.variants import Mistake
from hw5_exploration.auxiliary.reward_prediction import balanced_chances

SIZES = "torch.where(rewarding, rewarding.sum(), (~rewarding).sum())"

MISTAKES = [
    Mistake("not-balanced", "every case has the same chance.", {SIZES: "torch.ones_like(rewards)"}),
    Mistake("negative-is-unrewarding", "a negative reward is put with the zeros.", {"!= 0": "> 0"}),
    Mistake(
        "small-is-unrewarding",
        "a small reward is put with the zeros.",
        {"rewards != 0": "rewards.long() != 0"},
    ),
    Mistake(
        "three-kinds",
        "zero, positive and negative get a third each. There are only two kinds.",
        {SIZES: "(rewards.sign()[:, None] == rewards.sign()).sum(1)"},
    ),
    Mistake(
        "half-left-over", "with only one kind present, the chances add up to one half.", {"shares.sum()": "2"}
    ),
    Mistake("not-normalised", "each kind's chances add up to 1.", {" / shares.sum()": ""}),
    Mistake("common-kind-favoured", "the chance grows with the size of the case's kind.", {"1 / ": ""}),
    Mistake(
        "only-rewarding-cases",
        "the unrewarding cases are never drawn.",
        {f"1 / {SIZES}": "rewarding.float()"},
    ),
    Mistake(
        "by-size-of-reward", "a larger reward is drawn more often.", {f"1 / {SIZES}": "rewards.abs() + 0.1"}
    ),
]

ALTERNATIVES = {
    "by counting": "kinds = rewards.bool().long()\nsizes = torch.bincount(kinds)\n"
    "return 1 / (sizes[kinds] * sizes.count_nonzero())",
    "by cases": """\
m, k = len(rewards), int(rewards.count_nonzero())
if k in (0, m):
    return torch.full((m,), 1 / m)
return torch.tensor([0.5 / (k if r else m - k) for r in rewards.tolist()])""",
}
EQUIVALENT_MUTANTS = {
    "1 → 2": "The shares are normalised afterwards.",
    "rewards != 0 → rewards == 0": "The two kinds are treated alike.",
}


def test_each_kind_gets_one_half() -> None:
    assert balanced_chances(torch.tensor([0, 3, 0, 0, -0.1, 0])).tolist() == [1 / 8, 1 / 4, 1 / 8] * 2

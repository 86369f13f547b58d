"""hw5.rnd_update"""

import torch

from autograder.staff.hw3.shared import step_mistakes
from autograder.staff.hw5.shared import rnd_by_hand
from autograder.staff.variants import Mistake
from hw5_exploration.bonuses.bonus import Steps

MISTAKES = [
    *step_mistakes("optimizer", "predictor"),
    Mistake(
        "trained-on-current-states",
        "the predictor learns the states that the steps left, and not those that they reached.",
        {"next_obs": "obs"},
    ),
    Mistake("errors-summed", "the errors are summed over the batch.", {".mean()": ".sum()"}),
    Mistake(
        "errors-squared-again",
        "the errors are squared, though they are squares already.",
        {".mean()": ".square().mean()"},
    ),
    Mistake("root-of-the-errors", "the loss is the errors' root.", {".mean()": ".sqrt().mean()"}),
    Mistake(
        "error-maximised",
        "the predictor climbs the error. Only the policy seeks it.",
        {"loss = ": "loss = -"},
    ),
    Mistake(
        "rnd-target-trained",
        "the target moves too, so the two would meet and nothing would be new.",
        {
            "loss = ": "self.target.requires_grad_().zero_grad()\nloss = ",
            "return": "self.target.weight.data -= self.optimizer.lr * self.target.weight.grad\nreturn",
        },
    ),
    Mistake(
        "statistics-updated-again",
        "the statistics are updated here. They have seen these steps already.",
        {"loss = ": "self.prepare(steps)\nloss = "},
    ),
]

ALTERNATIVES = {
    "through the bonus": {"self.errors(steps.next_obs)": "self(steps)"},
    "cleared afterwards": """\
errors = self.errors(steps.next_obs)
(errors.sum() / len(errors)).backward()
self.optimizer.step()
self.optimizer.zero_grad()
return {}""",
}


def test_one_step_by_hand() -> None:
    # The input is 1, so each weight's slope is twice its gap, over F = 2. A rate of 1/2 halves each gap.
    rnd = rnd_by_hand()
    rnd.update(Steps(torch.zeros(1, 1), torch.zeros(1), torch.tensor([[3.0]])))
    torch.testing.assert_close(rnd.predictor.weight, torch.tensor([[1.5], [2.5]]))
    torch.testing.assert_close(rnd.target.weight, torch.ones(2, 1))

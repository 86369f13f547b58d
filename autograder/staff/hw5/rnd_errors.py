"""hw5.rnd_errors"""

import torch

from autograder.staff.hw5.shared import rnd_by_hand
from autograder.staff.variants import Mistake

CLAMP = ".clamp(-self.clip, self.clip)"

MISTAKES = [
    Mistake(
        "rnd-error-reduced-to-scalar",
        "the mean runs over the batch too, so no state is paid more than another.",
        {"dim=-1": ""},
    ),
    Mistake(
        "mean-over-the-batch", "the mean runs over the batch, and not over the features.", {"dim=-1": "dim=0"}
    ),
    Mistake(
        "features-summed",
        "the squares are summed over the features. Here they are averaged.",
        {".mean(dim": ".sum(dim"},
    ),
    Mistake(
        "error-not-squared",
        "this is a distance, and not the mean of the squares.",
        {".square()": ".abs()"},
        {".square().mean(": ".norm("},
        {"(dim=-1)": "(dim=-1).sqrt()"},
    ),
    Mistake(
        "not-standardised",
        "the mean is not taken off, or the deviation is not divided by.",
        {" - self.moments.mean": ""},
        {" / self.moments.std": ""},
        {" - self.moments.mean": "", " / self.moments.std": ""},
    ),
    Mistake(
        "inputs-negated",
        "the observation is taken off the mean.",
        {"obs - self.moments.mean": "self.moments.mean - obs"},
    ),
    Mistake("divided-by-variance", "the observation is divided by the variance.", {".std": ".variance"}),
    Mistake(
        "not-clipped",
        "the inputs are not clipped at the given limit, on both sides. It is a setting, and not always 5.",
        {CLAMP: ""},
        {"-self.clip,": "None,"},
    ),
    Mistake(
        "clipped-first",
        "the observation is clipped before it is standardised.",
        {CLAMP: "", "((obs": f"((obs{CLAMP}"},
    ),
    Mistake(
        "networks-get-different-inputs",
        "one of the networks gets the raw observation.",
        {"target(inputs": "target(obs"},
        {"predictor(inputs": "predictor(obs"},
    ),
    Mistake(
        "predictor-gets-no-gradient",
        "the errors carry no gradient, so the predictor could never learn.",
        {"(dim=-1)": "(dim=-1).detach()"},
    ),
    Mistake(
        "statistics-updated-on-query",
        "the statistics are updated here, so asking about a state changes its bonus.",
        {"inputs = ": "self.moments.update(obs)\ninputs = "},
    ),
    Mistake(
        "rnd-networks-start-equal",
        "a network is compared with itself, so the bonus is zero from the start.",
        {"self.target": "self.predictor"},
    ),
    Mistake(
        "deviation-clipped",
        "the clip falls on the deviation alone, and not on the whole quotient.",
        {"std).clamp(-self.clip, self.clip)": "std.clamp(-self.clip, self.clip))"},
    ),
]

ALTERNATIVES = {
    "a detached target": {"self.target(inputs)": "self.target(inputs).detach()"},
    "torch's loss": """\
x = torch.clip((obs - self.moments.mean) / (self.moments.std + 1e-8), min=-self.clip, max=self.clip)
with torch.no_grad():
    wanted = self.target(x)
return nn.functional.mse_loss(self.predictor(x), wanted, reduction="none").mean(1)""",
}
EQUIVALENT_MUTANTS = {
    "-1 → 1": "The last of two axes is axis 1.",
    "self.predictor(inputs) - self.target(inputs) → self.target(inputs) - self.predictor(inputs)": "Squared.",
}


def test_by_hand() -> None:
    # The inputs are 1 and, once clipped, −2. The networks' weights differ by 1 and by 3.
    torch.testing.assert_close(rnd_by_hand().errors(torch.tensor([[3.0], [-9.0]])), torch.tensor([5.0, 20.0]))

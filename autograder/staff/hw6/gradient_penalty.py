"""hw6.gradient_penalty"""

import math

import torch

from autograder.staff.variants import Mistake
from hw6_inverse_rl.critics.losses import gradient_penalty

LENGTHS = "slopes.norm(dim=-1)"
GRAD = "(slopes,) = torch.autograd.grad(net(between).sum(), between, create_graph=True)"

MISTAKES = [
    Mistake(
        "slope-not-differentiable",
        "the slope is found with no graph of its own, so the penalty cannot reach the weights.",
        {", create_graph=True": ""},
    ),
    Mistake(
        "slope-found-by-backward",
        "the slope comes from a whole backward pass, which also leaves gradients on the weights.",
        {GRAD: "net(between).sum().backward(create_graph=True)\nslopes = between.grad.clone()"},
        {GRAD: "net(between).sum().backward()\nslopes = between.grad"},
    ),
    Mistake(
        "outputs-averaged",
        "the outputs are averaged before they are differentiated, which divides each slope by B.",
        {".sum()": ".mean()"},
    ),
    Mistake(
        "length-over-the-batch",
        "the length is taken over the batch. Each row has its own.",
        {"norm(dim=-1)": "norm()"},
        {"dim=-1": "dim=0"},
    ),
    Mistake(
        "length-not-euclidean",
        "the length is squared, or is taken for each input apart.",
        {LENGTHS: "slopes.square().sum(-1)"},
        {LENGTHS: "slopes.abs()"},
        {LENGTHS: "slopes.abs().sum(-1)"},
    ),
    Mistake(
        "slope-held-at-zero",
        "the slope is pulled toward 0. Some papers do that, but this one is pulled toward 1.",
        {" - 1)": ")"},
    ),
    Mistake("one-sided-penalty", "only slopes above 1 are penalised.", {".square()": ".relu().square()"}),
    Mistake("gap-not-squared", "the gap from 1 is not squared.", {".square()": ".abs()"}, {".square()": ""}),
    Mistake("summed-over-the-batch", "the rows are summed, and not averaged.", {".mean()": ".sum()"}),
    Mistake(
        "mix-swapped",
        "the mix is the learner's share here, and not the expert's.",
        {"mix[:, None]": "1 - mix[:, None]"},
    ),
    Mistake(
        "mix-broadcast",
        "the mix has no axis for the inputs, so it runs along each row.",
        {"mix[:, None]": "mix"},
    ),
    Mistake(
        "slope-not-between",
        "the slope is taken at one side's data, or halfway, and not where the mix says.",
        *({"mix[:, None]": share} for share in ("1.0", "0.0", "0.5")),
    ),
    Mistake(
        "slope-of-the-sigmoid",
        "this is the slope of the probability, and not of the network's output.",
        {"net(between)": "net(between).sigmoid()"},
    ),
    Mistake(
        "inputs-not-tracked",
        "torch is never asked to track gradients for the mixed inputs.",
        {".requires_grad_()": ""},
    ),
]

ALTERNATIVES = {
    "lerp, and ones as the outputs' gradient": """\
x = torch.lerp(learner_inputs, expert_inputs, mix.unsqueeze(1)).detach()
x.requires_grad = True
y = net(x)
g = torch.autograd.grad(y, x, grad_outputs=torch.ones_like(y), create_graph=True, retain_graph=True)[0]
return ((g.pow(2).sum(1).add(1e-12).sqrt() - 1) ** 2).mean()""",
    "torch.func": {GRAD: "slopes = torch.func.grad(lambda x: net(x).sum())(between)"},
}

EQUIVALENT_MUTANTS = {
    "-1 → 1": "With two axes, the last is axis 1.",
    f"{LENGTHS} - 1 → 1 - {LENGTHS}": "The difference is squared.",
}


def test_a_linear_network_has_the_slope_of_its_weights() -> None:
    weight = torch.tensor([3.0, 4.0], requires_grad=True)
    penalty = gradient_penalty(
        lambda x: x @ weight, torch.ones(3, 2), torch.zeros(3, 2), torch.tensor([0, 0.5, 1])
    )
    assert math.isclose(penalty.item(), (5 - 1) ** 2, rel_tol=1e-6)
    torch.testing.assert_close(torch.autograd.grad(penalty, weight)[0], 2 * (5 - 1) * weight.detach() / 5)

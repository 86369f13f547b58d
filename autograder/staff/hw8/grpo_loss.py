"""hw8.grpo_loss"""

import torch

from autograder.staff.hw8.shared import NO_GRADIENT, clipping_mistakes
from autograder.staff.variants import Mistake
from hw8_language_models.agents.grpo_agent import grpo_loss

SECTION = "grpo-and-the-ways-to-average"

RATIOS = "(log_probs - old_log_probs.detach()).exp()"
LESSER = "torch.minimum(ratios * advantages, clipped_ratios * advantages)"
REF, K3 = "ref_log_probs.detach() - log_probs", "ref_log_ratios.exp() - ref_log_ratios - 1"
BY_RESPONSE = "(losses.sum(dim=1) / mask.sum(dim=1)).mean()"
BY_TOKEN = "losses.sum() / mask.sum()"

MISTAKES = [
    Mistake(
        "sign-flipped",
        "the surrogate has the wrong sign. It is to be maximised, so the loss holds its negative.",
        {"beta * k3 - surrogate": "surrogate - beta * k3"},
        {"- surrogate": "+ surrogate"},
    ),
    *clipping_mistakes(LESSER, "ratios", "advantages"),
    Mistake(
        "dual-clip",
        "the surrogate has a floor when the advantage is negative. That is some libraries' convention, and not ours.",
        {LESSER: f"torch.where(advantages < 0, {LESSER}.maximum(3 * advantages), {LESSER})"},
    ),
    Mistake(
        "old-policy-unused",
        "the ratio does not compare with the old log-probabilities that were passed in.",
        {"old_log_probs.detach()": "log_probs.detach()"},
        {"old_log_probs.detach()": "ref_log_probs"},
    ),
    Mistake("ratio-inverted", "the ratio is old over new.", {RATIOS: "(old_log_probs - log_probs).exp()"}),
    Mistake(
        "one-ratio-per-response",
        "a whole response has one ratio. Here each token has its own.",
        {RATIOS: "((log_probs - old_log_probs) * mask).sum(dim=1, keepdim=True).exp()"},
    ),
    Mistake(
        "advantages-along-tokens",
        "the [B] advantages are broadcast along the tokens' axis, and not down the responses'.",
        {"[:, None]": ""},
    ),
    Mistake(
        "kl-sign", "the KL term is subtracted, which rewards leaving the reference.", {"(beta *": "(-beta *"}
    ),
    Mistake("kl-left-out", "the KL penalty is left out.", {"beta * k3": "0"}),
    Mistake("beta-unused", "the KL penalty is not weighted by β.", {"beta * k3": "k3"}),
    Mistake(
        "kl-times-ratio",
        "k3 is multiplied by the ratio ρ. That is a convention of some libraries, and it changes the gradient even "
        "where ρ = 1. Ours leaves it out.",
        {"beta * k3": "beta * k3 * ratios"},
    ),
    Mistake(
        "kl-clamped",
        "k3 or its log-ratio is clamped. That is a convention of some libraries. Ours clamps neither.",
        {REF: f"({REF}).clamp(-20, 20)"},
        {K3: f"({K3}).clamp(-10, 10)"},
    ),
    Mistake(
        "k1-in-the-loss",
        "the penalty is the plain log-ratio, k1. That convention belongs in a reward: as a loss, its gradient "
        "ignores the reference, and is 0 on average.",
        {K3: "-ref_log_ratios"},
    ),
    Mistake(
        "k2-in-the-loss",
        "the penalty is half the squared log-ratio, k2. That is another convention. Ours is k3.",
        {K3: "ref_log_ratios.square() / 2"},
    ),
    Mistake(
        "k3-ratio-inverted",
        "k3's ratio is upside down. It is the reference's probability over the policy's.",
        {REF: "log_probs - ref_log_probs"},
        {"- ref_log_ratios - 1": "+ ref_log_ratios - 1"},
    ),
    Mistake(
        "k3-without-one", "k3 lacks its − 1, so it is 1 where the two models agree.", {"ratios - 1": "ratios"}
    ),
    Mistake(
        "kl-without-gradient",
        "the KL penalty carries no gradient, so it does not hold the policy back.",
        {"beta * k3": "beta * k3.detach()"},
        {REF: "ref_log_probs - old_log_probs"},
    ),
    Mistake(
        "kl-to-old-policy",
        "the KL penalty is measured from the old policy, and not from the reference.",
        {REF: "old_log_probs - log_probs"},
    ),
    Mistake(
        "padding-in-the-sum",
        "a term is not masked, so the padding adds to the loss.",
        {") * mask": ")"},
        {"surrogate) * mask": "surrogate * mask)"},
    ),
    Mistake(
        "one-average-for-all",
        "the tokens are averaged in one way, whatever `average` says. Each way is some paper's convention, and "
        "they weigh long responses differently.",
        {'average == "response"': "True"},
        {'average == "response"': "False", 'average == "token"': "True"},
        {'average == "response"': "False", 'average == "token"': "False"},
    ),
    Mistake(
        "averages-swapped",
        'the conventions "response" and "token" are swapped.',
        {'== "response"': '== "?"', '== "token"': '== "response"', '"?"': '"token"'},
    ),
    Mistake(
        "padding-in-the-count",
        'the mean for "response" or "token" counts the padding too.',
        {BY_RESPONSE: "losses.mean(dim=1).mean()"},
        {BY_TOKEN: "losses.mean()"},
    ),
    Mistake(
        "another-constant",
        '"constant" divides by B, by T, or by B times the longest response. The constant is a convention, and ours '
        "is B × T.",
        *(
            {"mask.numel()": count}
            for count in ("len(mask)", "mask.shape[1]", "(len(mask) * mask.sum(1).max())")
        ),
    ),
]

ALTERNATIVES = {
    "a weight for each token": """
rho, gain = torch.exp(log_probs - old_log_probs), advantages.unsqueeze(1)
losses = torch.max(-gain * rho, -gain * torch.clip(rho, 1 - clip_low, 1 + clip_high))
if beta:
    losses = losses + beta * (torch.expm1(ref_log_probs - log_probs) + log_probs - ref_log_probs)
counts = {"response": mask.sum(1, keepdim=True) * len(mask), "token": mask.sum(), "constant": mask.numel()}
return (losses * mask / counts[average]).sum()
""",
    "one response at a time, with probabilities": """
sums, lengths = [], mask.sum(1)
for row, real in enumerate(mask):
    new, old, ref = (own[row][real].exp() for own in (log_probs, old_log_probs, ref_log_probs))
    rho = (new / old).clamp(max=1 + clip_high) if advantages[row] > 0 else (new / old).clamp(min=1 - clip_low)
    sums.append((beta * (ref / new - (ref / new).log() - 1) - rho * advantages[row]).sum())
divisors = lengths if average == "response" else lengths.float().mean() if average == "token" else mask.shape[1]
return (torch.stack(sums) / divisors).mean()
""",
    "the padding filled, and counts guarded": {
        "(beta * k3 - surrogate) * mask": "(beta * k3 - surrogate).masked_fill(~mask, 0)",
        "mask.sum(dim=1)": "mask.sum(dim=1).clamp(min=1)",
        "mask.sum()": "(mask.sum() + 1e-8)",
    },
}

EQUIVALENT_MUTANTS = {
    f"{LESSER} → torch.minimum(clipped_ratios * advantages, ratios * advantages)": "A minimum is symmetric.",
    **{f"{name}.detach() → {name}": NO_GRADIENT for name in ("advantages", "old_log_probs", "ref_log_probs")},
}


def test_the_penalty_averages_to_the_kl_divergence() -> None:
    # The four tokens are in the policy's own proportions: three of the first word to one of the second.
    policy, reference = torch.tensor([0.75, 0.25]), torch.tensor([0.4, 0.6])
    log_probs, ref_log_probs = (own.log()[torch.tensor([[0, 0, 0, 1]])] for own in (policy, reference))
    settings = {"mask": log_probs < 0, "clip_low": 0.2, "clip_high": 0.2, "beta": 1.0, "average": "token"}
    loss = grpo_loss(log_probs, log_probs, ref_log_probs, torch.zeros(1), **settings)  # type: ignore[arg-type]
    torch.testing.assert_close(loss, policy @ (policy / reference).log())

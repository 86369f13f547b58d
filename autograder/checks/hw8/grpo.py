"""Probes of GRPO: its advantages, its loss and its update."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import RandomState

from autograder.checks.hw8 import toys
from autograder.checks.inputs import column, draw, from_fields
from autograder.checks.stress import large, steep
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe
from autograder.updates import PlainSGD

OUTSIDE, NEGATIVE = "when a ratio is outside the clip range", "when an advantage is negative"
PENALISED = "when β is not 0"


@probe("hw8.group_advantages", points=8)
def group_advantages(function: Function, rng: RandomState) -> Iterator[Case]:
    def case(about: str, rewards: object, kind: str, *tags: str) -> Case:
        tags += (f'when `kind` is "{kind}"', *("with several groups",) * (len(np.array(rewards)) > 1))
        return equation(function, about, {"rewards": rewards}, {"kind": kind}, tags=tags)

    for kind in ("grpo", "dr_grpo", "rloo", "reinforce"):
        yield case("one group", [[1.0, 5.0, 3.0]], kind)
        yield case("three groups", draw(rng, 3, 4) + column(0, 1, -0.5), kind)
    yield case("groups of two", [[1.0, 0.0], [0.0, 3.0], [2.0, 2.0]], "rloo")
    yield case("equal rewards", [[1.0] * 4, [0.0] * 4], "grpo", "when a group's rewards are all equal")
    tiny = [[0.0, 0.002], [0.0001, 0.0]]
    yield case("tiny spreads", tiny, "grpo", "when a group's rewards are nearly equal")
    yield large("rewards")(case("one group", [[1.0, 5.0, 3.0]], "dr_grpo"))


def clipping_cases() -> Iterator[tuple[str, Inputs, tuple[str, ...]]]:
    """One token on each side of each bound, for ε_low = 0.2 and ε_high = 0.4."""
    for about, log_ratio, advantage in [
        ("a high ratio and a positive advantage", 0.5, 2.0),
        ("a low ratio and a positive advantage", -0.5, 2.0),
        ("a very high ratio and a negative advantage", 1.5, -2.0),
        ("a low ratio and a negative advantage", -0.5, -2.0),
    ]:
        args = {"log_probs": [[log_ratio - 2]], "old_log_probs": [[-2.0]], "advantages": [advantage]}
        yield about, args, (OUTSIDE, *(NEGATIVE,) * (advantage < 0))


def drawn_responses(rng: RandomState, log_ratios: list[list[float]]) -> Inputs:
    """Four responses. Their ratios are placed, well away from the clip's bounds, and the rest is drawn."""
    old = toys.draw_log_probs(rng, *np.shape(log_ratios))
    advantages = np.abs(draw(rng, 4)) * [1, -1, 1, -1]
    return {"log_probs": np.round(old + log_ratios, 2), "old_log_probs": old, "advantages": advantages}


UNCHANGED = {
    "log_probs": [[-1.0, -2.0], [-0.5, -3.0]],
    "old_log_probs": [[-1.0, -2.0], [-0.5, -3.0]],
    "advantages": [2.0, -1.0],
}


@probe("hw8.grpo_loss", points=12, stress=[large("advantages")])
def grpo_loss(function: Function, rng: RandomState) -> Iterator[Case]:
    def case(about: str, args: Inputs, lengths: list[int], *tags: str, **own: object) -> Case:
        ordered = {name: args[name] for name in ("log_probs", "old_log_probs")}
        ordered |= {"ref_log_probs": own.pop("ref", args["log_probs"]), "advantages": args["advantages"]}
        mask = toys.mask_of(lengths, np.shape(args["log_probs"])[1])
        settings = {"mask": mask, "clip_low": 0.2, "clip_high": 0.4, "beta": 0.0, "average": "response"} | own
        tags += (f'when `average` is "{settings["average"]}"', *toys.mask_tags(mask))
        tags += (PENALISED,) * (settings["beta"] != 0)
        return equation(function, about, ordered, settings, grad=("log_probs",), tags=tags)

    averages = ("response", "token", "constant")
    for average in averages:
        yield case("an unchanged policy", UNCHANGED, [2, 1], NEGATIVE, average=average)
    for about, args, tags in clipping_cases():
        yield case(about, args, [1], *tags)
    one_token = {"log_probs": [[-2.0]], "old_log_probs": [[-2.25]], "advantages": [0.0]}
    yield case("only the KL penalty", one_token, [1], ref=[[-1.0]], beta=0.5)
    unlikely = {"log_probs": [[-22.0]], "old_log_probs": [[-22.0]], "advantages": [0.0]}
    far = "when the policy is very far from the reference"
    yield case("a token that the reference finds far likelier", unlikely, [1], far, ref=[[-1.0]], beta=0.5)
    log_ratios = [[0.6, -0.5, 0.15, 0.3, 0.1], [-0.7, 0.5, -0.28, 0.2, -0.1]] * 2
    for average in averages:
        args, ref = drawn_responses(rng, log_ratios), toys.draw_log_probs(rng, 4, 5)
        settings = {"clip_low": 0.3, "clip_high": 0.25, "beta": 0.4, "average": average}
        yield case("a batch", args, [4, 3, 1, 2], OUTSIDE, NEGATIVE, ref=ref, **settings)


@probe("hw8.grpo_update", points=10, stress=[steep("rewards")])
def grpo_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw8_language_models.agents.grpo_agent import GRPOAgent, GRPOConfig
        from hw8_language_models.batches import Samples

        batch = from_fields(Samples, given)
        config = from_fields(GRPOConfig, given | {"num_prompts": len(batch) // batch.group_size})
        agent = GRPOAgent(*toys.policy_and_reference(given), partial(PlainSGD, lr=given["lr"]), config)
        return toys.effect_on_learners(function, agent, batch, given)

    def case(about: str, inputs: Inputs, **settings: object) -> Case:
        tags = (PENALISED,) * ("beta" in settings) + ("with several groups",) * (len(inputs["prompts"]) > 2)
        return toys.update_case(call, about, inputs | settings, tags)

    yield case("one group", toys.TWO_SAMPLES, advantage="dr_grpo")
    yield case("a KL penalty", toys.TWO_SAMPLES, advantage="rloo", beta=0.5, temperature=2.0)
    settings = {"clip_low": 0.3, "clip_high": 0.15, "beta": 0.4}
    groups = toys.draw_samples(rng, [2, 1], [3, 1, 2, 2, 4, 1], pad_id=0)
    yield case("two groups", groups, advantage="grpo", average="token", temperature=0.8, **settings)
    groups = toys.draw_samples(rng, [1, 2, 2], [2, 1, 4, 2, 3, 1], pad_id=toys.EOS, epochs=2)
    yield case("two epochs of minibatches", groups, advantage="rloo", average="constant", **settings)

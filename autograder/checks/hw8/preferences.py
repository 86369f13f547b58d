"""Probes of learning from preferences: the reward model's loss, PPO, and DPO."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import RandomState

from autograder.checks.hw8 import toys
from autograder.checks.hw8.grpo import PENALISED
from autograder.checks.inputs import draw, from_fields
from autograder.checks.stress import large, steep
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe
from autograder.updates import PlainSGD

SATURATED = (
    "It is wrong only when the two of a pair are hundreds apart. There a sigmoid rounds to 0, and an exponential "
    "overflows. Take the log of the sigmoid in one step, with no clamp and nothing added inside the log."
)
SIDES = ("chosen", "rejected")


@probe("hw8.preference_loss", points=4)
def preference_loss(function: Function, rng: RandomState) -> Iterator[Case]:
    def case(about: str, chosen: object, rejected: object) -> Case:
        args = {"chosen_scores": chosen, "rejected_scores": rejected}
        return equation(function, about, args, grad=tuple(args))

    yield case("one pair", [3.0], [1.0])
    yield case("a tie, and a pair in the wrong order", [0.5, -1.0], [0.5, 2.0])
    yield case("a batch", draw(rng, 7, scale=2), draw(rng, 7))
    yield replace(case("scores that are hundreds apart", [-500.0, 300.0], [400.0, -600.0]), hint=SATURATED)


@probe("hw8.token_rewards", points=6, stress=[large("rewards", "old_log_probs", "ref_log_probs")])
def token_rewards(function: Function, rng: RandomState) -> Iterator[Case]:
    def case(about: str, args: Inputs, lengths: list[int], beta: float) -> Case:
        mask = toys.mask_of(lengths, np.shape(args["old_log_probs"])[1])
        tags = toys.mask_tags(mask) + (PENALISED,) * (beta != 0)
        tags += ("when a response fills all T tokens",) * bool(mask[:, -1].any())
        return equation(function, about, args, {"mask": mask, "beta": beta}, tags=tags)

    one = {"rewards": [5.0], "old_log_probs": [[-1.0, -3.0, -2.0]], "ref_log_probs": [[-2.0, -1.0, -6.0]]}
    yield case("one response", one, [2], 0.5)
    yield case("no penalty", one, [2], 0.0)
    yield case("a response with no padding", one, [3], 0.5)
    yield case("a response of one token", one, [1], 0.5)
    log_probs = {name: toys.draw_log_probs(rng, 4, 5) for name in ("old_log_probs", "ref_log_probs")}
    yield case("a batch", {"rewards": draw(rng, 4), **log_probs}, [3, 5, 1, 4], 0.3)


@probe("hw8.ppo_update", points=13, stress=[steep("rewards")])
def ppo_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw8_language_models.agents.ppo_agent import PPOAgent, PPOConfig
        from hw8_language_models.batches import Samples
        from hw8_language_models.critics.scorers import Critic

        critic = Critic(toys.table_model(given["critic table"]))
        sgd, config = partial(PlainSGD, lr=given["lr"]), from_fields(PPOConfig, given)
        agent = PPOAgent(*toys.policy_and_reference(given), critic, sgd, config)
        return toys.effect_on_learners(function, agent, from_fields(Samples, given), given)

    def case(about: str, inputs: Inputs, *tags: str, **settings: object) -> Case:
        inputs = inputs | {"lam": 0.6, "value_coef": 0.4, "clip": 0.3} | settings
        return toys.update_case(call, about, inputs, tags + (PENALISED,) * ("beta" in settings))

    two = toys.TWO_SAMPLES | {"critic table": [[0.5], [-1.0]]}
    yield case("two responses", two)
    yield case("a KL penalty", two, beta=0.5, temperature=2.0)
    for about, prompt_lengths, lengths, pad_id, epochs in [
        ("a batch", [2, 1], [2, 4, 1, 3], 0, 1),
        ("two epochs of minibatches", [1, 2, 2], [2, 1, 4, 2, 3, 1], toys.EOS, 2),
    ]:
        batch = toys.draw_samples(rng, prompt_lengths, lengths, pad_id=pad_id, epochs=epochs)
        batch["critic table"] = draw(rng, 4, 1, scale=0.4)
        yield case(about, batch, "with more than two responses", beta=0.3, temperature=1.25)
    nothing = two | {"rewards": [0.0, 0.0], "critic table": [[0.0], [0.0]]}
    hint = "It is wrong only when every advantage is 0. Their standard deviation is then 0 too: is 1e-8 added to it?"
    yield replace(case("no reward, and a critic that starts at zero", nothing), hint=hint)


@probe("hw8.dpo_loss", points=8)
def dpo_loss(function: Function, rng: RandomState) -> Iterator[Case]:
    names = [f"{model}{side}_log_probs" for model in ("", "ref_") for side in SIDES]

    def case(about: str, log_probs: list[Any], lengths: list[list[int]], beta: float) -> Case:
        masks = {
            f"{side}_mask": toys.mask_of(own, np.shape(values)[1])
            for side, own, values in zip(SIDES, lengths, log_probs, strict=False)
        }
        tags = (toys.PADDED,) * (not all(mask.all() for mask in masks.values()))
        tags += ("when the two widths differ",) * (np.shape(log_probs[0]) != np.shape(log_probs[1]))
        args = dict(zip(names, log_probs, strict=True))
        return equation(function, about, args, masks | {"beta": beta}, grad=tuple(names[:2]), tags=tags)

    yield case("one token on each side", [[[-1.0]], [[-4.0]], [[-2.0]], [[-1.0]]], [[1], [1]], 0.5)
    short = [[[-1.0, -2.0]], [[-0.5, -3.0]], [[-1.5, -3.0]], [[-2.5, -1.0]]]
    yield case("a longer chosen response", short, [[2], [1]], 0.5)
    yield case("a policy that equals its reference", short[:2] * 2, [[1], [2]], 0.5)
    for widths, lengths in [((4, 4), [[4, 1, 2], [2, 3, 4]]), ((4, 5), [[3, 1, 4], [2, 5, 3]])]:
        yield case("a batch", [toys.draw_log_probs(rng, 3, width) for width in widths * 2], lengths, 0.3)
    far = [[[-900.0], [-1.0]], [[-2.0], [-800.0]], [[-1.0], [-2.0]], [[-3.0], [-1.0]]]
    yield replace(
        case("implicit rewards that are hundreds apart", far, [[1, 1], [1, 1]], 1.0), hint=SATURATED
    )


@probe("hw8.dpo_update", points=5, stress=[steep("beta")])
def dpo_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw8_language_models.agents.dpo_agent import DPOAgent, DPOConfig
        from hw8_language_models.batches import Preferences, Sequences

        sides = [{"responses": given[side], "mask": given[f"{side} mask"]} for side in SIDES]
        pairs = Preferences(*(from_fields(Sequences, given | side) for side in sides))
        sgd, config = partial(PlainSGD, lr=given["lr"]), DPOConfig(beta=given["beta"])
        agent = DPOAgent(*toys.policy_and_reference(given), sgd, config)
        return toys.effect_on_learners(function, agent, pairs, given)

    one_pair = {
        "prompts": [[0]],
        "prompt_mask": [[True]],
        "chosen": [[0, 0]],
        "chosen mask": [[True, True]],
        "rejected": [[1, 1]],
        "rejected mask": [[True, False]],
        "policy table": [[0.0, 1.0], [0.0, 0.0]],
        "reference table": [[0.5, 0.0], [0.0, 0.0]],
    }
    yield toys.update_case(call, "one pair", one_pair | {"beta": 0.8, "lr": 0.2})
    for about, widths, pad_id in [
        ("three pairs", (4, 4), 0),
        ("sides of different widths", (4, 3), toys.EOS),
    ]:
        inputs = toys.draw_prompts(rng, [2, 1, 2], vocab=5, pad_id=pad_id)
        for side, lengths, width in zip(SIDES, ([5, 1, 2], [2, 3, 1]), widths, strict=True):
            drawn = toys.draw_responses(rng, lengths, width, vocab=5, pad_id=pad_id)
            inputs |= {side: drawn["responses"], f"{side} mask": drawn["mask"]}
        inputs |= {f"{name} table": draw(rng, 5, 5, scale=0.3) for name in ("policy", "reference")}
        tags = ("with several pairs", *("when the two widths differ",) * (widths[0] != widths[1]))
        yield toys.update_case(call, about, inputs | {"beta": 0.3, "lr": 0.5}, tags)

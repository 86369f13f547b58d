"""Batches of tokens, and a language model that is small enough to follow on paper."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.random import RandomState
from torch import Tensor, nn

from autograder.checks.inputs import draw
from autograder.probes import Case, Function, Inputs, Outputs, WrongType
from autograder.updates import effect_of
from infrastructure.agent import Array

EOS = 1
PADDED, LEFT_PADDED = "when a response is padded", "when a prompt is padded"
CUT_OFF, PAD_IS_EOS = "when a response has no EOS", "when PAD is the same token as EOS"
HEATED, SEVERAL = "when the temperature is not 1", "with several responses"
TABLES = "a model outputs the sum of its table's rows for the tokens so far"


def table_model(table: Tensor) -> Any:
    """A language model whose logits are the sum of its table's rows for all the real tokens that it has read."""
    from hw8_language_models.models.language_model import KVCache, LanguageModel

    class TableModel(LanguageModel):
        def __init__(self) -> None:
            super().__init__()
            self.table = nn.Parameter(table.detach().clone())
            self.vocab_size, self.tokens_read = len(table), 0

        def forward(
            self, tokens: Tensor, mask: Tensor | None = None, cache: KVCache | None = None
        ) -> tuple[Tensor, KVCache]:
            if tokens.ndim != 2:
                raise ValueError(f"The model reads [B, S] tokens, but got the shape {list(tokens.shape)}.")
            self.tokens_read += tokens.numel()
            mask = torch.ones_like(tokens, dtype=torch.bool) if mask is None else mask
            rows = (self.table[tokens] * mask[..., None])[:, None]
            if cache is not None:
                rows, mask = torch.cat([cache.layers[0][1], rows], 2), torch.cat([cache.mask, mask], 1)
            return rows.cumsum(dim=2)[:, 0, -tokens.shape[1] :], KVCache([(rows, rows)], mask)

    return TableModel()


def mask_of(lengths: Sequence[int], width: int) -> Array:
    """Each row is true for its length. Lengths are placed and not drawn, as episode ends are."""
    return np.arange(width) < np.array(lengths)[:, None]


def mask_tags(*masks: Array) -> tuple[str, ...]:
    return (PADDED,) * (not all(mask.all() for mask in masks)) + (SEVERAL,) * (len(masks[0]) > 1)


def draw_log_probs(rng: RandomState, *shape: int) -> Array:
    return np.round(draw(rng, *shape, scale=0.6) - 1.5, 2)


def draw_prompts(rng: RandomState, lengths: Sequence[int], *, vocab: int, pad_id: int) -> Inputs:
    """Prompts of these lengths, padded on the left."""
    mask = mask_of(lengths, max(lengths))[:, ::-1].copy()
    return {"prompts": np.where(mask, rng.randint(2, vocab, mask.shape), pad_id), "prompt_mask": mask}


def draw_responses(
    rng: RandomState, lengths: Sequence[int], width: int, *, vocab: int, pad_id: int
) -> Inputs:
    """Responses with EOS as their last real token, except those whose length is over the width: they are cut off."""
    mask = mask_of(lengths, width)
    tokens = rng.choice([token for token in range(vocab) if token != EOS], mask.shape)
    tokens[np.arange(1, width + 1) == np.array(lengths)[:, None]] = EOS
    return {"responses": np.where(mask, tokens, pad_id), "mask": mask}


def as_arrays(inputs: Inputs) -> Inputs:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in inputs.items()}


def policy_and_reference(given: Inputs) -> tuple[Any, Any]:
    return table_model(given["policy table"]), table_model(given["reference table"]).requires_grad_(False)


def effect_on_learners(function: Function, agent: Any, batch: Any, given: Inputs) -> Outputs:
    """The change in the policy and in any critic, with the minibatches that the case has planned."""
    planned = given.get("minibatches", [None])
    agent.minibatches = lambda count: (rows[rows < count] for rows in planned)
    learners = nn.ModuleDict({name: part for name, part in agent.named_children() if name != "reference"})
    return effect_of(lambda: function(agent, batch), learners, one_step=len(planned) == 1)


def update_case(call: Function, about: str, inputs: Inputs, tags: tuple[str, ...] = ()) -> Case:
    inputs = as_arrays(inputs)
    tags += (HEATED,) * (inputs.get("temperature", 1) != 1)
    tags += ("with several minibatches",) * (len(inputs.get("minibatches", ())) > 1)
    tags += (LEFT_PADDED,) * (not inputs["prompt_mask"].all())
    return Case(
        about=f"{about}; {TABLES}; SGD", inputs=inputs, call=call, tags=tags, size=len(inputs["prompts"])
    )


TWO_SAMPLES = {
    "prompts": [[0], [0]],
    "prompt_mask": [[True], [True]],
    "responses": [[0, 1], [1, 1]],
    "mask": [[True, True], [True, False]],
    "old_log_probs": [[-0.7, -0.7], [-0.7, 0.0]],
    "rewards": [4.0, -2.0],
    "group_size": 2,
    "policy table": [[0.0, 0.0], [0.0, 0.0]],
    "reference table": [[0.5, 0.0], [0.0, 0.0]],
    "minibatches": [[0, 1]],
    "lr": 0.2,
}
"""For pencil and paper: one group, from a uniform policy over a word and EOS, which also pads."""


def draw_samples(
    rng: RandomState, prompt_lengths: Sequence[int], lengths: Sequence[int], *, pad_id: int, epochs: int = 1
) -> Inputs:
    """A group for each prompt, and two tables. With two epochs, each has two minibatches that split the groups."""
    count, vocab = len(lengths), 4
    size = count // len(prompt_lengths)
    prompts = draw_prompts(rng, prompt_lengths, vocab=vocab, pad_id=pad_id)
    responses = draw_responses(rng, lengths, 3, vocab=vocab, pad_id=pad_id)
    rows = np.arange(count)
    halves = [rows[::2], rows[1::2], np.sort(np.roll(rows, 1)[: count // 2]), np.roll(rows, 1)[count // 2 :]]
    return {
        **{name: value.repeat(size, axis=0) for name, value in prompts.items()},
        **responses,
        "old_log_probs": np.round(draw(rng, count, 3, scale=0.3) - 1.4, 2) * responses["mask"],
        "rewards": rng.permutation(count) * 0.5 + draw(rng, count, scale=0.1) - 1,
        "group_size": size,
        "policy table": draw(rng, vocab, vocab, scale=0.15),
        "reference table": draw(rng, vocab, vocab, scale=0.3),
        **({"minibatches": rows[None]} if epochs == 1 else {"minibatches": np.array(halves), "epochs": 2}),
        "lr": 0.2,
    }


def estimate(function: Function, about: str, args: Inputs, keywords: Inputs, *tags: str) -> Case:
    """A case of a function that takes [N, G] tensors, and returns one number."""
    inputs = as_arrays(args | keywords)
    size = len(next(iter(inputs.values())))

    def call(given: Inputs) -> Outputs:
        return number(function(*(given[name] for name in args), **keywords))

    return Case(
        about=about, inputs=inputs, call=call, size=size, tags=tags + ("with several prompts",) * (size > 1)
    )


def number(value: object) -> Outputs:
    if not isinstance(value, Real | Tensor):
        raise WrongType(value, "a float")
    return {"result": value, "the result is a Python number": isinstance(value, float | int)}


TOO_MANY_SUBSETS = (
    "It is wrong only when there are over a thousand responses. There a binomial coefficient does not fit in a "
    "float, and its log is too coarse in float32. Divide Python's integers, or multiply ratios."
)

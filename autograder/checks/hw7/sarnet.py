"""Probes of SARNet's channel."""

from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from autograder.checks.hw7.parts import SEQUENCES, draw_layer, layer
from autograder.checks.inputs import draw
from autograder.probes import Case, Function, Inputs, Outputs, probe, tensor

MASKED = "when some agent cannot hear another"


@probe("hw7.attention", points=9)
def attention(function: Function, rng: RandomState) -> Iterator[Case]:
    names = ("queries", "keys", "weights")

    def call(given: Inputs) -> Outputs:
        return {"result": tensor(function(*(given[name] for name in names), hears=given["hears"]))}

    one_way = np.array([[1, 1, 0], [1, 1, 1], [0, 0, 1]], bool)
    for about, hears, size in [
        ("two agents", np.ones((1, 2, 2), bool), 4),
        ("agents that cannot hear everyone", one_way[None], 2),
        ("sequences", np.array([[one_way], [one_way.T]]), 5),
    ]:
        inputs = {name: draw(rng, *hears.shape[:-1], size) for name in names[:2]}
        inputs |= {"weights": draw(rng, hears.shape[-1], size), "hears": hears}
        tags = (MASKED,) * (not hears.all()) + (SEQUENCES,) * (hears.ndim > 3)
        yield Case(about=about, inputs=inputs, call=call, grad=names, tags=tags)
    large = {"queries": [[[20.0], [20.0]]], "keys": [[[10.0], [-10.0]]], "weights": [[1.0], [1.0]]}
    inputs = {name: np.array(value) for name, value in large.items()} | {"hears": np.eye(2, dtype=bool)[None]}
    about = "a score of 200 for an agent that cannot be heard"
    yield Case(about=about, inputs=inputs, call=call, tags=(MASKED, "for large scores"))


@probe("hw7.memory", points=7)
def memory(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        # The attention is made here, so that its gradient is asked for only along rows that add up to 1.
        inputs = given["memory"], given["values"], given["attention's scores"].softmax(dim=-1)
        weights = inputs[2].detach().clone()
        result = tensor(function(*inputs, relate=layer(given, "relate"), write=layer(given, "write")))
        return {"result": result, "the attention afterwards": inputs[2].detach() - weights}

    for about, shape in [("two agents", (1, 2, 1)), ("a batch", (4, 3, 2)), ("sequences", (2, 1, 3, 3))]:
        *_, agents, size = shape
        inputs = {"memory": draw(rng, *shape), "values": draw(rng, *shape)}
        inputs["attention's scores"] = draw(rng, *shape[:-1], agents)
        inputs |= draw_layer(rng, "relate", agents, size, size) | draw_layer(rng, "write", agents, size, size)
        grad = ("memory", "values", "attention's scores", "relate's weight", "write's weight")
        yield Case(about=about, inputs=inputs, call=call, grad=grad, tags=(SEQUENCES,) * (len(shape) > 3))

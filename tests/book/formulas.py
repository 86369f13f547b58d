"""Formulas that several chapters' tests need."""

import numpy as np


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def slope(function, logits):
    """The gradient by central differences."""
    nudges = 1e-5 * np.eye(logits.size).reshape(-1, *logits.shape)
    return np.reshape([function(logits + h) - function(logits - h) for h in nudges], logits.shape) / 2e-5


def kl(p, q):
    return (p * np.log(p / q)).sum()


def occupancy(mdp, policy):
    return mdp.state_distribution(policy)[:, None] * policy

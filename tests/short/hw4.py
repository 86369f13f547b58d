"""Homework 4's presets, with a few plans and a few gradient steps."""

SHORT = {
    "updates_per_round": 1,
    "total_steps": 48,
    "model_steps": 2,
    "model_batch_size": 8,
    "candidates": 6,
    "elites": 2,
    "iterations": 2,
    "horizon": 2,
    "rollouts": 8,
    "sac_steps": 2,
    "sac_batch_size": 8,
}

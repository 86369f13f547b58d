"""Learned models of what an action does, and the rollouts that they imagine."""

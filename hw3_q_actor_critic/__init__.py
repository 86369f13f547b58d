"""Homework 3: Q-learning and actor-critic, from a table to SAC."""

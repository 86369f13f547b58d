"""Homework 6: inverse reinforcement learning, from a grid to GAIL and AIRL."""

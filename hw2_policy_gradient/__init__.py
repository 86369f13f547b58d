"""Homework 2: policy gradients, from REINFORCE to PPO."""

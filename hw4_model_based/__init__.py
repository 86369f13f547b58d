"""Homework 4: model-based RL, from a learned simulator to planning and MBPO."""

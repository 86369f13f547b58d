"""Homework 7: multi-agent RL, up to learned communication."""

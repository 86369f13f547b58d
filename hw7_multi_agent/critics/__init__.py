"""Estimates of each agent's value, and the losses that use them."""

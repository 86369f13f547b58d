"""Layers that run every agent's network in one call."""

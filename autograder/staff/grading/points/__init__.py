"""Turns marks into scores, in exact decimal arithmetic."""

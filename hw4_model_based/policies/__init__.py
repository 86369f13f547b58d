"""Planners: ways of choosing actions by trying them in a model."""

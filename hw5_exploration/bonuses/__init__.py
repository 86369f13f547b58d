"""Measures of how new a step is."""

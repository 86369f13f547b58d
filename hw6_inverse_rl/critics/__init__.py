"""Discriminators, which judge a step by how much it is like the expert's."""

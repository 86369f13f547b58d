"""Actors, the ways in which they communicate, and the kinds of action that they take."""

"""The policy that a reward implies, and where that policy goes."""

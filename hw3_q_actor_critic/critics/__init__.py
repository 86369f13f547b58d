"""Networks that value actions, and the targets that they are fitted to."""

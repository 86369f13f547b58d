"""The algorithms: their agents, losses and configs."""

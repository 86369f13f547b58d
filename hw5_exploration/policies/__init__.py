"""How a policy reads pixels, and how one is drawn out of a critic."""

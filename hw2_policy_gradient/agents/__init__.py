"""The learning algorithms, and the equations that they share."""

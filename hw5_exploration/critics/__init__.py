"""Value heads, and the losses that keep an offline critic honest."""

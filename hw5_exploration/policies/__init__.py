"""The image encoder, and the losses that extract a policy from an offline critic."""

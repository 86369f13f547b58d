"""Networks that predict returns."""

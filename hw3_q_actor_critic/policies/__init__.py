"""Ways of choosing actions."""

"""What students never receive: the known mistakes' code, model answers, and the tools that build a release."""

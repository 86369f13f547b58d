"""Runs a student's code in a confined child of a process that has torch loaded and knows no secret."""

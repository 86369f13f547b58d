"""Turns the files that a student wrote into modules in which one fault costs one exercise."""

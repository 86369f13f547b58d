"""Homework 7's mistakes, alternatives and model answers."""

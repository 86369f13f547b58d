"""Homework 1: imitation learning."""

"""Homework 5: exploration bonuses, auxiliary tasks, and learning from the explored data."""

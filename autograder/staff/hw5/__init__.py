"""Homework 5's mistakes, alternatives and independent tests."""

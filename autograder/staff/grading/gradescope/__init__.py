"""The autograder for Gradescope: its zip, and what runs there for each submission."""

"""Grades a class, from the platform's download to the gradebook. `docs/grading.md` is the guide."""

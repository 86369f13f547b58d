"""Writes what people read, and what platforms take back."""

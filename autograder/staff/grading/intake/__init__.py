"""Reads what students handed in. Nothing is unpacked to disk, and nothing is run."""

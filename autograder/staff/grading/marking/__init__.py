"""Finds out what one submission gets right. Points come later, so changing them reruns nothing."""

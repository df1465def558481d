"""Reads a list of merges in any of the ways that people write or print one. `reading.py` is the way in."""

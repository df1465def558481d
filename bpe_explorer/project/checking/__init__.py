"""Checks a student's list of merges against a corpus. `check.py` has the job."""

"""Follows a student's list of merges through a corpus, as a trainer with some mistake in it would count."""

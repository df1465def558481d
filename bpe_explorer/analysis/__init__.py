"""Explanations and measures, all derived from traces."""

"""The charts that the panels show."""

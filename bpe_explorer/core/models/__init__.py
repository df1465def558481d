"""The ways to turn a piece into tokens."""

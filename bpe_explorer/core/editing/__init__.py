"""Changing a finished tokenizer: editing its merges, extending it, and training it again."""

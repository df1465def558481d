"""Questions about a whole text: its cost, its stages, and a word in other contexts."""

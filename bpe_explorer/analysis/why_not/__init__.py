"""Why a word does not split as a person expected, and what would make it."""

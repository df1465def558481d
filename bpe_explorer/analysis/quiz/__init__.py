"""The questions of Quiz me, each with what is said of an answer to it."""

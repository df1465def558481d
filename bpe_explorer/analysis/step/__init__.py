"""What one merge did to a corpus: the pairs that were counted, which was picked, and what it replaced."""

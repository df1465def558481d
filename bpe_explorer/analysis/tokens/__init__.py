"""Questions about tokens: the whole vocabulary, and one token's family and story."""

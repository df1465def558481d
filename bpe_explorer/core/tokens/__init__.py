"""What a token is: the vocabulary, the alphabet, and how tokens are spelled and shown."""

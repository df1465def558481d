"""Learning a tokenizer from a corpus's piece counts. Each model has its trainer here."""

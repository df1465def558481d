"""Reading text to train on."""

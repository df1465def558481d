"""Pre-tokenizers, training and encoding. No files, no Qt."""

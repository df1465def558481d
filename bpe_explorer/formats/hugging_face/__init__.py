"""Hugging Face's `tokenizer.json`, in whose terms several other formats are also described."""

"""Hugging Face's `tokenizer.json`. `reading.py` and `writing.py` are the ways in.

Such a file has a "model", with the tokens and merges, and four *sections* that describe the pipeline:
"normalizer", "pre_tokenizer", "post_processor" and "decoder". Each section holds *components*, such as
{"type": "Lowercase"}. The readers of GGUF, vocab.json and vocab.txt describe their tokenizers in the same
terms, and have `assembly.py` build them.
"""

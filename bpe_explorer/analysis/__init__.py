"""The answers to a user's questions about a tokenizer, for the window, the commands and the library.

Most are read from a trace (`core/trace.py`) of the user's text, or from `corpus_replay.py` for a corpus.
"""

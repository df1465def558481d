"""Reads a model's folder as the library transformers does, which is more than its files say.

A folder's settings name a *class*, such as XLMRobertaTokenizer. The class takes the tokens from the files,
may number them afresh, and brings its own pipeline, special tokens and template. `table.py` has a row for
each class that we follow, and `reading.py` is the way in.
"""
